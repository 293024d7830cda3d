package policy_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/policy"
)

func TestPolicy(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Policy")
}

var _ = DescribeTable("The effective mode", func(wanted, ceiling string, offered []string, effective string) {
	Expect(policy.EffectiveMode(wanted, ceiling, offered)).To(Equal(effective))
},
	Entry(nil, "full", "auto", nil, "auto"),
	Entry(nil, "accept-edits", "full", nil, "accept-edits"),
	Entry(nil, "auto", "full", []string{"accept-edits", "full"}, "accept-edits"),
	Entry(nil, "auto", "auto", []string{"full"}, ""),
)
