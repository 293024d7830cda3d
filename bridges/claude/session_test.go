package main

import (
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/agents/bridgetest"
	"bobbin.dev/bobbin/test/agents/roster"
)

var _ = Describe("A Claude Code session", func() {
	var rig *bridgetest.Rig
	var t *bridgetest.Thread
	BeforeEach(func() {
		rig = bridgetest.NewAgentRig(roster.Claude, newBridge())
		t = rig.NewThread(nil).Start()
	})

	It("puts its plan up for review, and still asks once that is approved", func() {
		rig.Options.PromptMode = protocol.PromptModePlan
		t.Run("[[say thinking]]")
		planFile := regexp.MustCompile(regexp.QuoteMeta(rig.Dir) + `[-./\w]*/plans/[-\w]+\.md`).FindString(strings.Join(rig.Model.Requests(), ""))
		turn := t.Run("[[write "+planFile+"|Write the file.]][[tool ExitPlanMode|{}]][[write done.txt|x]]", bridgetest.Allow, bridgetest.Allow)
		Expect(turn.Asked).To(HaveExactElements(HaveField("Subject.Plan", HavePrefix("Write the file.")), HaveField("Subject.Kind", protocol.SubjectFileChange)))
		Expect(filepath.Join(t.Cwd, "done.txt")).To(BeAnExistingFile())
	})

	It("keeps a background command open past its turn", func() {
		turn := t.Run(`[[tool Bash|{"command": "until test -e go; do sleep 0.1; done", "run_in_background": true}]]`, bridgetest.Allow)
		Expect(turn.Of(protocol.KindItemOpen)).To(ContainElement(HaveField("Item.Type", protocol.ItemBackgroundTask)))
		Expect(turn.Closed(protocol.ItemBackgroundTask)).To(BeEmpty())

		roster.WriteFiles(t.Cwd, map[string]string{"go": ""})
		Expect(t.Finish().Closed(protocol.ItemBackgroundTask)).To(ConsistOf(HaveField("Item.TaskStatus", "completed")))
	})

	It("names the path that a padded one stands for", func() {
		outside := filepath.Join(rig.Dir, "outside.txt")
		Expect(t.Run("[[write  "+outside+"|x]]", bridgetest.Deny).Closed(protocol.ItemFileChange)).To(
			ConsistOf(HaveField("Item.Changes", ConsistOf(HaveField("Path", outside)))))
	})

	It("is reopened for another model, with its history", func() {
		t.Run("[[say first]]")
		rig.Options.Model = "haiku"
		Expect(t.Run("[[history]]").Text()).To(Equal("History: (say first)"))
		Expect(rig.Model.Requests()).To(ContainElement(MatchRegexp(`"model":"[^"]*haiku`)))

		t.ProviderThreadID = "../elsewhere"
		Expect(t.Resume()).To(HaveField("Code", protocol.CodeSessionNotRestorable))
	})
})
