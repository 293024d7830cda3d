package main

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/test/agents/bridgetest"
	"bobbin.dev/bobbin/test/agents/roster"
)

func TestCodex(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Codex bridge")
}

var _ = bridgetest.DescribeAgent(roster.Codex, newBridge)
