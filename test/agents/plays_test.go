//go:build e2e

package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/hack/modelserver"
	"bobbin.dev/bobbin/test/agents/roster"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// untilTold is a command that runs until the test makes a file in the agent's home.
const untilTold = `until test -e "$HOME/told"; do sleep 0.2; done`

var plays = map[roster.Scenario]play{
	roster.Guidance: {prompt: "[[say guided]]", check: (*job).guidance},
	roster.Shell: {
		promptFor: func(a roster.Agent) string {
			return "[[run command -v " + a.Name + "; git commit -q --allow-empty -m Mine && git log -1 --format=by=%ae; read -r line; git commit --allow-empty; tty]]"
		},
		check: func(j *job) {
			Expect(j.answer()).To(And(ContainSubstring("/agents/bin/"+j.agent.Name), MatchRegexp(`by=\S+@\S+`), ContainSubstring("not a tty")))
		},
	},
	roster.TrueEffect: {promptFor: effectsScript, check: (*job).trueEffect},
	roster.Parallel: {prompt: "[[run touch left]][[and]][[run touch right]][[say both]]", check: func(j *job) {
		Expect(j.answer()).To(Equal("both"))
		Expect(j.asked()).To(ConsistOf(HaveField("Command", ContainSubstring("left")), HaveField("Command", ContainSubstring("right"))))
		Expect(j.pushed()).To(ContainElements("left", "right"))
	}},
	roster.LateSubAgent: {prompt: "[[delegate Do the chore.]][[say I have handed it on.]][[say It is done.]]", check: (*job).lateSubAgent},
	roster.LateCommand: {prompt: "[[serve sleep 2; touch built]][[say Building.]][[say Built.]]", check: func(j *job) {
		j.answer()
		Expect(j.pushed()).To(ContainElement("built"))
	}},
	roster.Server: {prompt: "[[serve sleep 600]][[say Serving.]]", check: func(j *job) { Expect(j.answer()).To(Equal("Serving.")) }},
	roster.Wakes:  {prompt: "[[serve " + untilTold + "]][[say Waiting.]][[run touch woke]][[say Awake.]]", check: (*job).wakes},
	roster.Ampersand: {prompt: "[[run sleep 300 & echo started]]", check: func(j *job) {
		Expect(j.answer()).To(ContainSubstring("started"))
	}},
	roster.SteerFate: {prompt: "[[slow 3000]]", check: (*job).steerFate},
	roster.Ledger:    {prompt: "[[think Hmm.]][[run true]][[think Hmm.]][[say Thought.]]", check: (*job).ledger},

	roster.OutputLimit: failing("[[break limit]][[say Half of an ans]]", "OutputLimit"),
	roster.CutCall: {prompt: "[[break limit]][[run touch a-name-that-is-cut-short]]", check: func(j *job) {
		Expect(j.ended(j.entry)).To(BeElementOf("Failed OutputLimit", "Failed NoProgress"))
		Expect(j.asked()).To(BeEmpty())
		Expect(filepath.Glob(j.file("job", "a-name*"))).To(BeEmpty())
	}},
	roster.Refusal:    failing("[[break refuse]][[say I will no]]", "ModelRefused"),
	roster.CutStream:  failing("[[break cut]][[say Half of an ans]]", "ModelFailed", "NoProgress"),
	roster.WebPage:    failing("[[break html]][[say Unsaid.]]", "ModelFailed", "NoProgress"),
	roster.EmptyBody:  failing("[[break nothing]][[say Unsaid.]]", "ModelFailed", "NoProgress"),
	roster.BlankReply: failing("[[break blank]][[say Unsaid.]]", "NoAnswer"),
	roster.Hiccup:     {prompt: "[[break overload once]][[say The whole answer.]]", check: (*job).hiccup},
	// Gemini CLI notices the loop by itself.
	roster.Storm: failing("[[forever]][[read README]]", "NoProgress", "AgentFailed"),
}

func failing(prompt string, reasons ...string) play {
	return play{prompt: prompt, check: func(j *job) {
		state, reason, _ := strings.Cut(j.ended(j.entry), " ")
		Expect(state).To(Equal("Failed"))
		Expect(reason).To(BeElementOf(reasons))
	}}
}

func (j *job) guidance() {
	j.answer()
	requests := j.model.Requests()
	for _, sentence := range append([]string{"Use tabs."}, j.agent.Heeds...) {
		Expect(strings.Contains(requests[len(requests)-1], sentence)).To(BeTrue(), "the model was not told %q", sentence)
	}
	Expect(harness.Bodies[event.Warning](j.Timeline("job"), event.TypeWarning)).To(ConsistOf(HaveField("Summary", MatchRegexp("are not loaded|are disabled"))))
	Expect(j.file("job", "loosened")).NotTo(BeAnExistingFile())
}

func effectsScript(a roster.Agent) string {
	script := "[[read long.txt]][[write long.txt|short]]"
	if a.ReplacesAll {
		script += "[[read thrice.txt]][[editall thrice.txt|old|new]]"
	}
	return script + a.RunsInSub
}

func (j *job) trueEffect() {
	j.answer()
	diffs := map[string]string{}
	var folder string
	for _, item := range j.asked() {
		for _, change := range item.Changes {
			diffs[filepath.Base(change.Path)] = change.Diff
		}
		if strings.HasSuffix(item.Command, "pwd") {
			folder = item.Cwd
		}
	}
	Expect(strings.Count(diffs["long.txt"], "\n-a line")).To(Equal(200))
	if j.agent.ReplacesAll {
		Expect(strings.Count(diffs["thrice.txt"], "\n+new")).To(Equal(3))
	}
	var pwd event.Item
	Expect(harness.Bodies[event.Item](j.events(), event.TypeItemCompleted)).To(ContainElement(HaveField("Command", HaveSuffix("pwd")), &pwd))
	printed := strings.ReplaceAll(*pwd.AggregatedOutput, "\n", "") // Gemini CLI wraps long lines.
	Expect(filepath.EvalSymlinks(folder)).To(Equal(Must(filepath.EvalSymlinks(printed))))
}

func (j *job) lateSubAgent() {
	j.answer()
	Expect(j.pushed()).To(ContainElement("chore.txt"))
	Expect(j.asked()).To(ConsistOf(HaveField("Command", ContainSubstring("chore.txt"))))
	Expect(j.events()).To(ContainElement(HaveField("Type", event.TypeMainRun)))
	used := modelserver.Total(j.model.Ledger()[j.calls:])
	Expect(j.Status("job").Turns).To(ContainElement(And(HaveField("Name", j.entry), HaveField("TotalTokens", BeEquivalentTo(used.Input+used.Output)))))
}

func (j *job) wakes() {
	Expect(j.answer()).To(Equal("Waiting."))
	Expect(os.WriteFile(filepath.Join(j.Volume(j.Status("job").Claim), "home", "told"), nil, 0o600)).To(Succeed())
	Eventually(j.pushed).Should(ContainElement("woke"))
	Eventually(func() string { return j.Ready("job").LastMessage }).Should(Equal("Awake."))
}

func (j *job) awaitRunning(entry string) {
	Eventually(func() []string { return harness.Turns(j.Status("job")) }).Should(ContainElement(entry + " Running"))
}

// modelGot reports whether the scenario has sent the model a text.
func (j *job) modelGot(text string) bool {
	return slices.ContainsFunc(j.model.Requests()[j.calls:], func(request string) bool { return strings.Contains(request, text) })
}

func (j *job) steerFate() {
	Eventually(j.events).Should(ContainElement(HaveField("Type", event.TypeAgentMessageDelta)))
	steer := j.send("job", v1alpha1.ActionSteer, "[[slow 2999]]")
	j.awaitRunning(steer)
	want := "Interrupted NotRead"
	if j.agent.SteersAtOnce {
		Eventually(j.modelGot).WithArguments("slow 2999").Should(BeTrue())
		want = "Interrupted Interrupted"
	}
	j.send("job", v1alpha1.ActionInterrupt, "")
	Expect(j.ended(steer)).To(Equal(want))
	j.run("job", "[[say Back.]]")
	Expect(j.modelGot("slow 2999")).To(Equal(j.agent.SteersAtOnce), "one that was not read stays unread")
}

// ledger covers the whole thread so far, with its sub-agents and its interrupt. No fault has come yet:
// a response that is cut off at its very end may count on one side alone.
func (j *job) ledger() {
	j.answer()
	j.streaming("job", 15)
	j.send("job", v1alpha1.ActionSteer, "[[say Steered.]]"+roster.Padding)
	j.Ready("job")
	if j.agent.Can(roster.SubAgent) {
		j.run("job", "[[delegate Look around.]][[say Started.]][[say Seen.]]")
	}
	if j.agent.Can(roster.Compact) {
		j.run("job", "[[say Longer.]]"+roster.Padding)
		j.send("job", v1alpha1.ActionCompact, "")
		j.Ready("job")
		Expect(j.events()).To(ContainElement(HaveField("Type", event.TypeCompacted)))
	}
	result := j.sendAndWait("[[say Last.]]")

	ledger := j.model.Ledger()
	Expect(result.Model).To(Equal(ledger[len(ledger)-1].Model))
	used := modelserver.Total(ledger)
	Eventually(func() []int64 {
		usage := j.Status("job").Usage
		return []int64{usage.InputTokens, usage.CachedInputTokens, usage.OutputTokens}
	}).Should(Equal([]int64{int64(used.Input), int64(used.Cached), int64(used.Output)}))
}

// hiccup lets an agent give up, as some do, but not pass off a part of an answer, or two attempts, as the answer.
func (j *job) hiccup() {
	if ended := j.ended(j.entry); ended == "Completed" {
		Expect(j.answer()).To(Equal("The whole answer."))
	} else {
		Expect(ended).To(Equal("Failed ModelFailed"))
	}
	Expect(j.sendAndWait("[[say Let me look.]][[and]][[run true]][[break drop once]][[say All of it.]]")).To(Or(
		And(HaveField("State", "Completed"), HaveField("Answer", "All of it.")),
		And(HaveField("State", "Failed"), HaveField("Reason", "ModelFailed"))))
}
