package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridges/replay/recording"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/kittest"
	. "bobbin.dev/bobbin/test/expect"
)

const fixture = "testdata/bridge.ndjson"

func connect(dataDir, path, waitMs string) *kittest.Runtime {
	runtime := kittest.Connect(newBridge(dataDir))
	DeferCleanup(runtime.Close)
	runtime.Options.ProviderOptions = map[string]jsontext.Value{"recording": protocol.StringID(path), "waitMs": []byte(waitMs)}
	return runtime
}

// content is the deltas without those that name live things.
func content(deltas []protocol.Delta) []protocol.Delta {
	return slices.DeleteFunc(deltas, func(d protocol.Delta) bool {
		return d.Kind == protocol.KindInputAccepted || d.Kind == protocol.KindThreadIdentity
	})
}

// recordedContent reads a file without the package under test.
func recordedContent(path string) []protocol.Delta {
	var deltas []protocol.Delta
	for line := range strings.Lines(string(Must(os.ReadFile(path)))) {
		if m := Must(protocol.ParseMessage([]byte(line))); m.Method == protocol.MethodThreadDelta {
			var params protocol.DeltaParams
			Expect(protocol.Unmarshal(m.Params, &params)).To(Succeed())
			deltas = append(deltas, params.Deltas...)
		}
	}
	return content(deltas)
}

// driver answers the bridge's requests while it waits.
type driver struct {
	*kittest.Runtime
	answered int
}

func (d *driver) deltas(kinds ...protocol.DeltaKind) []protocol.Delta {
	for _, m := range d.Messages(protocol.MethodInteractionRequest)[d.answered:] {
		var request protocol.InteractionParams
		Expect(protocol.DecodeParams(m.Params, &request)).To(Succeed())
		Expect(request.ThreadID).To(Equal("live"))
		answers := map[string]protocol.Answer{}
		for _, q := range request.Payload.Questions {
			answers[q.ID] = protocol.Answer{Selected: []string{q.Options[0].Value}}
		}
		resolution, err := request.Payload.AnswerQuestions(answers)
		if err != nil {
			resolution = Must(request.Payload.Decide(protocol.DecisionAllowOnce))
		}
		Expect(d.Answer(m, resolution)).To(Succeed())
		d.answered++
	}
	return Must(d.Deltas("live", kinds...))
}

// catchUp waits for the segments, and checks that nothing beyond them was played.
func (d *driver) catchUp(segments []recording.Segment) {
	GinkgoHelper()
	var want []protocol.Delta
	for _, segment := range segments {
		for _, line := range segment.Lines {
			for _, delta := range line.Deltas {
				want = append(want, protocol.Delta{Kind: protocol.DeltaKind(delta.Kind)})
			}
		}
	}
	Eventually(func() int { return len(content(d.deltas())) }).Should(Equal(len(content(want))))
}

var _ = Describe("replay", func() {
	shared, _ := filepath.Glob("../../../shared/recordings/*/bridge.ndjson")
	for _, path := range append(shared, fixture) {
		It("plays "+path+" for the recorded actions", func() {
			d := &driver{Runtime: connect("", path, "600000")}
			segments := Must(recording.Load(path)).Segments
			var ref protocol.Ref
			var sent []any
			for i, segment := range segments {
				switch action := segment.Action; {
				case i == 0:
					ref = Must(d.Start("live", "/w"))
				case action == recording.Construct:
					ref = Must(d.Resume(ref, "/w"))
				case action.StartsTurn():
					sent = append(sent, HaveField("ClientRequestID", Must(d.Prompt(ref, "go"))))
				case action == recording.Steer:
					sent = append(sent, HaveField("ClientRequestID", Must(d.Steer(ref, "turn", "turn left"))))
				case action == recording.Interrupt:
					Expect(d.Stop(ref, "turn")).To(Succeed())
				default:
					Expect(d.Stop(ref, "")).To(Succeed())
				}
				d.catchUp(segments[:i+1])
			}
			Expect(content(d.deltas())).To(Equal(recordedContent(path)))
			Expect(d.deltas(protocol.KindInputAccepted)).To(HaveExactElements(sent...))
		})

		It("plays "+path+" for plain prompts", func() {
			d := &driver{Runtime: connect("", path, "1")}
			segments := Must(recording.Load(path)).Segments
			ref := Must(d.Start("live", "/w"))
			for i, segment := range segments {
				if segment.Action.StartsTurn() {
					Must(d.Prompt(ref, "go"))
				}
				if (segment.Action.StartsTurn() || segment.Action.DuringTurn()) && (i+1 == len(segments) || !segments[i+1].Action.DuringTurn()) {
					d.catchUp(segments[:i+1])
				}
			}
			Expect(content(d.deltas())).To(Equal(recordedContent(path)))
			Expect(d.Prompt(ref, "more")).Error().To(MatchError("the recording has no more turns"))
		})

		if requests, err := os.ReadFile(filepath.Join(filepath.Dir(path), "runtime.ndjson")); err == nil {
			It("infers what the runtime really did in "+path, func() {
				Expect(Must(recording.Load(path)).Actions()).To(Equal(actionsOf(string(requests))))
			})
		}
	}

	It("lists a recording's actions, whatever its line ends", func() {
		text := "\ufeff" + strings.ReplaceAll(string(Must(os.ReadFile(fixture))), "\n", "\r\n\r\n")
		Expect(Must(recording.Parse([]byte(text))).Actions()).To(Equal([]recording.Action{
			recording.Prompt, recording.Steer, recording.Prompt, recording.Interrupt, recording.Compact, recording.Release,
		}))
	})

	It("waits for an answer, settles a stop there, and keeps its place and its ids in a new process", func() {
		dir := GinkgoT().TempDir()
		runtime := connect(dir, fixture, "600000")
		first := Must(runtime.Start("first", "/w"))
		second := Must(runtime.Start("live", "/w"))
		Expect([]string{first.ProviderThreadID, second.ProviderThreadID}).To(Equal([]string{"rec", "rec-live"}))
		Must(runtime.Prompt(second, "go"))
		Eventually(runtime.Messages).WithArguments(protocol.MethodInteractionRequest).Should(HaveLen(1))
		Expect(runtime.Stop(second, "turn")).To(Succeed())
		Expect(runtime.Deltas("live", protocol.KindTextClose, protocol.KindSessionEnded)).To(ConsistOf(HaveField("Kind", protocol.KindSessionEnded)))

		runtime = connect(dir, fixture, "1")
		Expect(runtime.Resume(second, "/w")).To(Equal(second))
		Must(runtime.Prompt(second, "go"))
		Eventually(runtime.Deltas).WithArguments("live", protocol.KindSessionEnded).Should(HaveLen(1))
		Expect(runtime.Messages(protocol.MethodInteractionRequest)).To(BeEmpty())
	})

	It("refuses malformed requests and unusable recordings", func() {
		runtime := connect("", "testdata", "1")
		Expect(runtime.Request(protocol.MethodThreadStop, nil, nil)).To(HaveField("Code", protocol.CodeInvalidParams))
		Expect(runtime.Start("t", "/w")).Error().To(MatchError(ContainSubstring("testdata is not a file")))
		runtime.Options.ProviderOptions = map[string]jsontext.Value{"recordingText": protocol.StringID("hello")}
		Expect(runtime.Start("t", "/w")).Error().To(MatchError(ContainSubstring("no session and no turn")))
		runtime.Options.ProviderOptions["recordingText"] = protocol.StringID(`{"id":1,"error":{"code":-32004,"message":"no agent"}}`)
		Expect(runtime.Start("t", "/w")).Error().To(HaveField("Code", protocol.CodeMissingExecutable))
	})
})

// actionsOf reads the runtime's side of a recording, which must also pass as well formed.
func actionsOf(text string) []recording.Action {
	var actions []recording.Action
	for line := range strings.Lines(text) {
		switch m := Must(protocol.ParseMessage([]byte(line))); m.Method {
		case protocol.MethodThreadStart:
			Expect(protocol.DecodeParams(m.Params, &protocol.ThreadStartParams{})).To(Succeed())
		case protocol.MethodTurnStart:
			var params protocol.TurnStartParams
			Expect(protocol.DecodeParams(m.Params, &params)).To(Succeed())
			actions = append(actions, recording.Prompt)
			if protocol.IsCompact(params.Input) {
				actions[len(actions)-1] = recording.Compact
			}
		case protocol.MethodTurnSteer:
			actions = append(actions, recording.Steer)
		case protocol.MethodThreadStop:
			var params protocol.ThreadStopParams
			Expect(protocol.DecodeParams(m.Params, &params)).To(Succeed())
			actions = append(actions, recording.Action(params.Intent))
		}
	}
	return actions
}
