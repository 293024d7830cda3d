package session_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/conversation"
)

var _ = DescribeTable("After generation 3 and a change of manager, a spec", func(uid string, generation int, later time.Duration, outdated bool) {
	w := newWorld(1, "a")
	w.specs["a"].Version = conversation.Version{UID: "first", Generation: 3}
	w.cycle()
	w.now = w.now.Add(later)
	w.restartManager()
	Expect(w.claim.Thread("a").Outdated(&conversation.Spec{Version: conversation.Version{UID: uid, Generation: int64(generation)}})).To(Equal(outdated))
},
	Entry("of generation 2 is outdated", "first", 2, time.Second, true),
	Entry("of generation 3 is not", "first", 3, time.Second, false),
	Entry("of a new object is not", "second", 1, time.Second, false),
	Entry("of no object is not", "", 0, time.Second, false),
	Entry("of generation 2 is taken in the end, as after a restore of etcd", "first", 2, time.Hour, false),
)
