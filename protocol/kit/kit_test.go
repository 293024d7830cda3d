package kit_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/kittest"
)

var _ = Describe("a bridge", func() {
	var (
		bridge  *kit.Bridge
		runtime *kittest.Runtime
		session *kit.Session
		gate    chan struct{}
	)
	BeforeEach(func() {
		bridge = kit.New(protocol.Capabilities{})
		gate = make(chan struct{})
		kit.Handle(bridge, protocol.MethodThreadNameSet, func(ctx context.Context, p protocol.ThreadNameSetParams) (string, error) {
			switch p.Title {
			case "slow":
				<-gate
			case "stale":
				return "", fmt.Errorf("renaming: %w", kit.NoActiveTurn())
			case "broken":
				return "", io.ErrUnexpectedEOF
			}
			return p.Title, nil
		})
		runtime = kittest.Connect(bridge)
		session = bridge.Session("t")
		session.Begin("p", true)
	})
	rename := func(thread, title string) protocol.ThreadNameSetParams {
		return protocol.ThreadNameSetParams{Ref: protocol.Ref{ThreadID: thread, ProviderThreadID: "p"}, Title: title}
	}
	next := func(method string) protocol.Message {
		GinkgoHelper()
		Eventually(runtime.Messages).WithArguments(method).ShouldNot(BeEmpty())
		return runtime.Messages(method)[0]
	}

	It("shakes hands, after garbage and a stray response", func() {
		Expect(runtime.Send([]byte("garbage\n{\"jsonrpc\":\"2.0\",\"id\":99,\"result\":{}}\r\n"))).To(Succeed())
		var result protocol.InitializeResult
		Expect(runtime.Request(protocol.MethodInitialize, protocol.NewInitializeParams("test", "1"), &result)).To(Succeed())
		Expect(result.Check()).To(Succeed())
		Expect(runtime.Close()).To(Succeed())
		Expect(runtime.Messages("")).To(HaveLen(1))
	})

	It("answers each failure with its code", func() {
		DeferCleanup(runtime.Close)
		Expect(runtime.Request("no/such", nil, nil)).To(HaveField("Code", protocol.CodeMethodNotFound))
		Expect(runtime.Request(protocol.MethodThreadNameSet, nil, nil)).To(HaveField("Code", protocol.CodeInvalidParams))
		Expect(runtime.Request(protocol.MethodThreadNameSet, rename("t", "broken"), nil)).To(HaveField("Code", protocol.CodeBridgeError))
		Expect(runtime.Request(protocol.MethodThreadNameSet, rename("t", "stale"), nil)).To(And(
			HaveField("Code", protocol.CodeNoActiveTurn), HaveField("Hint().Kind", protocol.HintStaleTurn)))
	})

	It("keeps a thread's requests in order, and does not hold up another's", func() {
		for _, title := range []string{"slow", "second", "third"} {
			line, _ := protocol.EncodeRequest(protocol.StringID(title), protocol.MethodThreadNameSet, rename("a", title))
			Expect(runtime.Send(line)).To(Succeed())
		}
		Expect(runtime.Request(protocol.MethodThreadNameSet, rename("b", "other"), nil)).To(Succeed())
		close(gate)
		Expect(runtime.Close()).To(Succeed())
		var results string
		for _, m := range runtime.Messages("") {
			results += string(m.Result)
		}
		Expect(results).To(Equal(`"other""slow""second""third"`))
	})

	Context("that asks the runtime", func() {
		var outcome chan error
		var task *kit.Task
		BeforeEach(func() {
			outcome = make(chan error, 1)
			task = bridge.Go(context.Background(), func(ctx context.Context) {
				_, err := session.Ask(ctx, "", protocol.InteractionPayload{
					Kind: protocol.InteractionApproval, AvailableDecisions: []string{protocol.DecisionDeny},
					Subject: &protocol.Subject{Kind: protocol.SubjectFileChange, ItemID: "i"},
				})
				outcome <- err
			})
			Expect(protocol.DecodeParams(next(protocol.MethodInteractionRequest).Params, &protocol.InteractionParams{})).To(Succeed())
		})

		DescribeTable("checks the answer", func(decision string, want OmegaMatcher) {
			DeferCleanup(runtime.Close)
			Expect(runtime.Answer(next(protocol.MethodInteractionRequest), protocol.Resolution{Decision: decision})).To(Succeed())
			Expect(<-outcome).To(want)
		},
			Entry("one that it offered", protocol.DecisionDeny, Succeed()),
			Entry("one that it did not", protocol.DecisionAllowOnce, MatchError(ContainSubstring("does not fit"))),
		)

		It("withdraws the request when it is stopped", func() {
			DeferCleanup(runtime.Close)
			task.Stop()
			Expect(<-outcome).To(MatchError(context.Canceled))
			Expect([]byte(next(protocol.MethodCancelled).Params)).To(MatchJSON(`{"requestId":1}`))
		})

		It("gives up when stdin closes", func() {
			Expect(runtime.Close()).To(Succeed())
			Expect(<-outcome).To(MatchError(kit.ErrClosed))
		})
	})

	It("sends a flood whole and in order", func() {
		for i := range 20_000 {
			session.Emit(kit.Text(kit.Stream("s"), protocol.ChannelAgentMessage, fmt.Sprint(i)))
		}
		Expect(runtime.Close()).To(Succeed())
		deltas, err := runtime.Deltas("t", protocol.KindTextDelta)
		Expect(len(deltas), err).To(Equal(20_000)) //nolint:ginkgolinter // HaveLen would print them all.
		for i, d := range deltas {
			Expect(d.Text).To(Equal(fmt.Sprint(i)))
		}
	})

	It("builds valid deltas, and turns an invalid or oversize one into a warning", func() {
		key := kit.Named("c")
		command := protocol.Item{Type: protocol.ItemCommand, Command: "make\ntest"}
		var meter kit.Meter
		meter.Add(protocol.Tokens{TotalTokens: 1}, 0)
		session.Emit(kit.InTurn("turn",
			kit.Open(key, command), kit.Output(key, "x"), kit.OutputSnapshot(key, "y"), kit.Close(key, command, protocol.StatusCompleted),
			kit.Unhandled(protocol.NewRaw("odd", nil), true), meter.Add(protocol.Tokens{TotalTokens: 2}, 100),
			protocol.Delta{Kind: "nonsense"}, kit.Output(key, strings.Repeat("x", protocol.MaxLineBytes)), kit.TurnFailed("no"))...)
		Expect(runtime.Close()).To(Succeed())
		Expect(runtime.Deltas("t")).To(HaveExactElements(
			HaveField("Kind", protocol.KindSessionReset), HaveField("Presentation.Title", "make"), HaveField("Text", "x"), HaveField("Text", "y"),
			HaveField("Status", "completed"), HaveField("RawType", "odd"), HaveField("Total.TotalTokens", 3.0),
			HaveField("Details", ContainSubstring("nonsense")), HaveField("Details", ContainSubstring("64 MiB")), HaveField("ProviderTurnID", "turn")))
	})
})

func BenchmarkEmit(b *testing.B) {
	bridge := kit.New(protocol.Capabilities{})
	in, stdin := io.Pipe()
	defer stdin.Close()
	go func() { _ = bridge.Serve(b.Context(), in, io.Discard) }()
	session := bridge.Session("thread")
	delta := kit.Text(kit.Stream("answer"), protocol.ChannelAgentMessage, "token ")
	for b.Loop() {
		session.Emit(delta)
	}
}
