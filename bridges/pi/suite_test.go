package main

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/test/agents/bridgetest"
	"bobbin.dev/bobbin/test/agents/roster"
)

func TestPi(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Pi bridge")
}

var _ = bridgetest.DescribeAgent(roster.Pi, newBridge)
