package main

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/test/agents/bridgetest"
	"bobbin.dev/bobbin/test/agents/roster"
	"bobbin.dev/bobbin/test/leaks"
)

func TestMain(m *testing.M) { leaks.Verify(m) }

func TestACP(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "ACP bridge")
}

var _ = bridgetest.DescribeAgent(roster.OpenCode, newBridge)

var _ = bridgetest.DescribeAgent(roster.Gemini, newBridge)
