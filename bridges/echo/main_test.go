package main

import (
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/kittest"
)

var _ = Describe("echo", func() {
	var runtime *kittest.Runtime
	var ref protocol.Ref
	BeforeEach(func() {
		runtime = kittest.Connect(newBridge())
		DeferCleanup(runtime.Close)
		var err error
		ref, err = runtime.Start("t", "/w")
		Expect(err).NotTo(HaveOccurred())
	})

	It("streams the prompt back exactly, and counts its words", func() {
		id, err := runtime.Prompt(ref, " two  wörds\n")
		Expect(err).NotTo(HaveOccurred())
		text := func(text string) OmegaMatcher { return HaveField("Text", text) }
		Eventually(runtime.Deltas).WithArguments("t").Should(HaveExactElements(
			HaveField("Kind", protocol.KindSessionReset), HaveField("ClientRequestID", id), HaveField("Kind", protocol.KindTurnOpen),
			text(" "), text("two "), text(" "), text("wörds\n"), text(" two  wörds\n"),
			HaveField("Last.OutputTokens", 4.0), HaveField("Status", protocol.StatusCompleted)))
	})

	It("settles an interrupted turn before it answers, and then needs a resume", func() {
		runtime.Options.ProviderOptions = map[string]jsontext.Value{"delayMs": []byte("600000")}
		Expect(runtime.Prompt(ref, "slow")).To(HavePrefix("creq_"))
		Expect(runtime.Prompt(ref, "overlap")).Error().To(MatchError("a turn is already running"))
		Expect(runtime.Steer(ref, "turn", "more")).Error().To(HaveField("Code", protocol.CodeNoActiveTurn))
		Expect(runtime.Stop(ref, "turn")).To(Succeed())
		Expect(runtime.Deltas("t", protocol.KindTurnBoundary)).To(ConsistOf(HaveField("Status", protocol.StatusInterrupted)))

		runtime.Options.ProviderOptions = nil
		Expect(runtime.Prompt(ref, "again")).Error().To(MatchError(ContainSubstring("no session")))
		Expect(runtime.Resume(ref, "/w")).To(Equal(ref))
		Expect(runtime.Prompt(ref, "again")).To(HavePrefix("creq_"))
		Eventually(runtime.Deltas).WithArguments("t", protocol.KindTurnBoundary).Should(HaveLen(2))
		Expect(runtime.Stop(ref, "")).To(Succeed())
		Expect(runtime.Deltas("t", protocol.KindTurnBoundary, protocol.KindSessionEnded)).To(HaveLen(2))
	})

	It("lists its model and is healthy", func() {
		var models protocol.ModelListResult
		Expect(runtime.Request(protocol.MethodModelList, nil, &models)).To(Succeed())
		Expect(models.Models).To(ConsistOf(HaveField("IsDefault", true)))
		var health protocol.HealthResult
		Expect(runtime.Request(protocol.MethodProviderHealth, protocol.MaintenanceParams{ProviderID: "echo"}, &health)).To(Succeed())
		Expect(health.Health.Status).To(Equal(protocol.HealthReady))
	})
})
