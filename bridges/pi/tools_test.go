package main

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol/kit/agent"
)

var _ = DescribeTable("A file change has the path that Pi opens", func(given, opened string) {
	s := &session{Thread: &agent.Thread{Env: map[string]string{"HOME": "/home"}}}
	s.Cwd = "/work"
	item := s.item(toolCall{Name: "write", Input: fmt.Appendf(nil, `{"path":%q}`, given)})
	Expect(item.Changes).To(ConsistOf(HaveField("Path", opened)))
},
	Entry(nil, "@link/../file", "/work/file"),
	Entry(nil, "/work/link/../file", "/work/link/../file"),
	Entry(nil, "~/../work/link/../file", "/home/../work/link/../file"),
	Entry(nil, "~file", "/work/~file"),
)
