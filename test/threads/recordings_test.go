package threads

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridges/replay/recording"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/harness"
)

// recordedRequests gives a recording's prompts and its answers to the bridge, if it has that direction.
func recordedRequests(dir string) (prompts []string, answers []protocol.Resolution) {
	content, _ := os.ReadFile(filepath.Join(dir, "runtime.ndjson"))
	for line := range strings.Lines(string(content)) {
		message, err := protocol.ParseMessage([]byte(line))
		Expect(err).NotTo(HaveOccurred())
		var turn protocol.TurnStartParams
		var answer protocol.Resolution
		if message.IsResponse() {
			Expect(protocol.Unmarshal(message.Result, &answer)).To(Succeed())
			answers = append(answers, answer)
		} else if protocol.Unmarshal(message.Params, &turn) == nil && turn.Input != nil {
			prompts = append(prompts, protocol.PromptText(turn.Input))
		}
	}
	return prompts, answers
}

// answerAsRecorded answers the open Interaction with the recorded answer, or else with the first choice.
func answerAsRecorded(interaction v1alpha1.Interaction, recorded *protocol.Resolution) {
	fields := "decision: allow_once"
	if recorded != nil && recorded.Decision != "" {
		fields = "decision: " + recorded.Decision
	}
	if questions := interaction.Spec.Request.Questions; len(questions) > 0 {
		var answers []v1alpha1.Answer
		for _, question := range questions {
			answer := v1alpha1.Answer{ID: question.ID, Text: "yes"}
			if recorded != nil {
				answer.Selected = recorded.Answers[question.ID].Selected
				answer.Text = recorded.Answers[question.ID].FreeText
			} else if len(question.Options) > 0 {
				answer.Selected = []string{question.Options[0].Value}
				answer.Text = ""
			}
			answers = append(answers, answer)
		}
		encoded, err := json.Marshal(answers)
		Expect(err).NotTo(HaveOccurred())
		fields = "answers: " + string(encoded)
	}
	Expect(ns.TryAnswer(interaction.Name, fields)).To(Succeed())
}

var _ = Describe("Recordings", func() {
	own, _ := filepath.Glob("../../cli/testdata/*/expected.json")
	shared, _ := filepath.Glob("../../../shared/recordings/*/expected.json")
	for _, file := range append(own, shared...) {
		dir, _ := filepath.Abs(filepath.Dir(file))
		It("gives the turns and messages of "+filepath.Base(dir)+" through a Thread", func() {
			var expected struct{ Turns, AgentMessages []string }
			content, err := os.ReadFile(file)
			Expect(err).NotTo(HaveOccurred())
			Expect(json.Unmarshal(content, &expected)).To(Succeed())
			recorded, err := recording.Load(filepath.Join(dir, "bridge.ndjson"))
			Expect(err).NotTo(HaveOccurred())
			prompts, answers := recordedRequests(dir)

			ns.Provider("replay", fmt.Sprintf("{offers: {compaction: true}, bridgeOptions: {waitMs: 60000, recording: %q}}", filepath.Join(dir, "bridge.ndjson")))
			ns.Thread("play", "replay", "")
			answerUntil := func(done func(v1alpha1.Thread) bool) {
				Eventually(func() bool {
					for _, interaction := range ns.Interactions() {
						if interaction.Spec.Response == nil && len(answers) > 0 {
							answerAsRecorded(interaction, &answers[0])
							answers = answers[1:]
						} else if interaction.Spec.Response == nil {
							answerAsRecorded(interaction, nil)
						}
					}
					thread := harness.Get[v1alpha1.Thread](ns, "play")
					return thread.Status.ObservedGeneration == thread.Generation && done(*thread)
				}).Should(BeTrue())
			}
			settled := func(thread v1alpha1.Thread) bool {
				return harness.Condition(thread.Status.CommonStatus, v1alpha1.ConditionSettled).Status == "True"
			}
			for i, action := range recorded.Actions() {
				if action.DuringTurn() {
					answerUntil(func(thread v1alpha1.Thread) bool { return thread.Status.Phase == v1alpha1.PhaseRunning })
				} else {
					answerUntil(settled)
				}
				entry := v1alpha1.Turn{Name: fmt.Sprint("a", i), Prompt: "go on"}
				if action != recording.Interrupt && action != recording.Release && len(prompts) > 0 {
					entry.Prompt = prompts[0]
					prompts = prompts[1:]
				}
				switch action {
				case recording.Release:
					ns.Patch(&v1alpha1.Thread{}, "play", "spec: {suspend: true}")
					answerUntil(settled)
					ns.Patch(&v1alpha1.Thread{}, "play", "spec: {suspend: false}")
					continue
				case recording.Steer:
					entry.Action = v1alpha1.ActionSteer
				case recording.Interrupt:
					entry.Action = v1alpha1.ActionInterrupt
					entry.Prompt = ""
				case recording.Compact:
					entry.Action = v1alpha1.ActionCompact
					entry.Prompt = ""
				}
				ns.FollowUp("play", entry)
			}
			answerUntil(settled)

			var turns []string
			events := ns.Timeline("play")
			for _, completed := range harness.Bodies[event.TurnCompleted](events, event.TypeTurnCompleted) {
				turns = append(turns, completed.Status)
			}
			Expect(turns).To(Equal(expected.Turns))
			Expect(harness.Messages(events)).To(HaveExactElements(expected.AgentMessages))
			Expect(prompts).To(BeEmpty())
			Expect(answers).To(BeEmpty())
		})
	}
})
