package main

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/test/agents/bridgetest"
	"bobbin.dev/bobbin/test/agents/roster"
)

func TestClaude(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Claude bridge")
}

var _ = bridgetest.DescribeAgent(roster.Claude, newBridge)
