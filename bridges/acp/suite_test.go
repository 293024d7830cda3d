package main

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/test/agents/bridgetest"
	"bobbin.dev/bobbin/test/agents/roster"
)

func TestACP(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "ACP bridge")
}

var _ = bridgetest.DescribeAgent(roster.OpenCode, newBridge)

var _ = bridgetest.DescribeAgent(roster.Gemini, newBridge)
