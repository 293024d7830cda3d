package node

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("rewriting mount paths",
	func(text, want string) {
		m := mounts{"/data": "/host/d", "/data/keys": "/host/k", "/tmp": "/tmp/pod"}
		Expect(m.rewrite(text)).To(Equal(want))
	},
	Entry("the mount itself", "/data", "/host/d"),
	Entry("the deepest mount", "/data/keys/a /data/b", "/host/k/a /host/d/b"),
	Entry("a flag's value", "--dir=/data/x", "--dir=/host/d/x"),
	Entry("JSON", `{"a":"/data","b":["/tmp"]}`, `{"a":"/host/d","b":["/tmp/pod"]}`),
	Entry("not below /tmp", "/tmp/fixture", "/tmp/fixture"),
	Entry("a list", "/usr/bin:/data/bin", "/usr/bin:/host/d/bin"),
	Entry("a redirection", "echo >/data/x", "echo >/host/d/x"),
	Entry("not part of a component", "/database /data-2 /data.x", "/database /data-2 /data.x"),
	Entry("not the middle of a path", "/var/data ./data $(A)/data ${A}/data", "/var/data ./data $(A)/data ${A}/data"),
	Entry("not in a URL", `"https://h:1/data?p=/data" file:///data "/data"`, `"https://h:1/data?p=/data" file:///data "/host/d"`),
)

var _ = DescribeTable("expanding variables",
	func(text, want string) { Expect(expand(text, map[string]string{"A": "$(A)1"})).To(Equal(want)) },
	Entry("once", "x$(A)", "x$(A)1"),
	Entry("not an unknown one", "$(B) $A", "$(B) $A"),
	Entry("not an escaped one", "$$(A) $$", "$(A) $"),
)
