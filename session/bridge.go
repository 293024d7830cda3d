package session

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

// refusedPause keeps a bridge that was refused from being started again and again.
const refusedPause = time.Minute

// A stage is how far a run has come in getting ready for threads.
type stage int

const (
	stageHandshake stage = iota
	stageInstall
	stageSkills
	stageReady
)

// Bridge is what a pod's bridge has said of itself.
type Bridge struct {
	// Ready says that this run can take threads. Failure stays until one can.
	Ready        bool                  `json:"ready,omitzero"`
	Failure      Problem               `json:"failure,omitzero"`
	Capabilities protocol.Capabilities `json:"capabilities,omitzero"`
	// Listed and Checked say that its models, and its health, have come or will not.
	Listed       bool          `json:"listed,omitzero"`
	Checked      bool          `json:"checked,omitzero"`
	Models       []Model       `json:"models,omitzero"`
	Health       Health        `json:"health,omitzero"`
	Usage        *AccountUsage `json:"usage,omitzero"`
	Installation *Installation `json:"installation,omitzero"`
}

func (p *Pod) startRun(run string) {
	p.endRun(stream.RunExited{Cause: "the bridge was replaced"}, false)
	p.state.Run = run
	p.ask(protocol.MethodInitialize, "", protocol.NewInitializeParams("bobbin", "1"))
}

// endRun settles all of the run's work, and voids its commands.
func (p *Pod) endRun(exit stream.RunExited, journalWhole bool) {
	state := &p.state
	if state.Run != "" && !exit.Requested && !exit.Terminated {
		state.Bridge.Failure = Problem{ReasonBridgeExited, withStderr(exit)}
	}
	if !state.Bridge.Listed || !state.Bridge.Checked {
		state.ProbedAt = time.Time{}
	}
	state.runState, state.Bridge.Ready, state.CommandsDone = runState{}, false, state.LastCommand
	p.commands, p.clock = nil, time.Time{}
	for _, t := range p.Threads() {
		t.runEnded(exit, journalWhole)
	}
}

func (p *Pod) stopRun() {
	if p.state.Run != "" && !p.state.Stopping {
		p.state.Stopping = true
		p.command(stream.Command{Stop: true})
	}
}

func (p *Pod) ask(method, subject string, params any) {
	p.state.Calls = append(p.state.Calls, &call{Number: p.request(method, params), Method: method, Subject: subject})
}

func (p *Pod) runOwnTask(method string, task stream.Task) {
	p.state.Calls = append(p.state.Calls, &call{Number: p.runTask("", task), Method: method})
}

func (p *Pod) awaits(method string) bool {
	return slices.ContainsFunc(p.state.Calls, func(c *call) bool { return c.Method == method })
}

func (p *Pod) stepBridge() {
	state := &p.state
	switch {
	case !p.connected || state.Run == "" || state.Stopping || p.config.Slots == 0:
	case !state.RefusedAt.IsZero():
		if p.now.Sub(state.RefusedAt) >= refusedPause {
			p.stopRun()
		}
	case state.Stage != stageReady && len(state.Calls) > 0:
	case state.Stage == stageInstall && p.config.Install:
		p.askInstallation(checkBefore)
	case state.Stage < stageReady && p.config.Skills && p.capabilities().Skills.Configure:
		state.Stage = stageSkills
		p.runOwnTask(taskSkills, stream.Task{Skills: true})
	case state.RestartWanted && !p.Load().InFlight:
		p.stopRun()
	default:
		state.Stage, state.Bridge.Ready, state.Bridge.Failure = stageReady, true, Problem{}
		p.probe()
	}
}

// refuse keeps threads off this run, and has it replaced after a while.
func (p *Pod) refuse(reason, message string) {
	p.state.Bridge.Failure, p.state.RefusedAt = Problem{reason, Clip(message, maxMessage)}, p.now
}

func (p *Pod) dropCall(c *call) {
	p.state.Calls = slices.DeleteFunc(p.state.Calls, func(other *call) bool { return other == c })
}

// answered takes the response to one of the pod's own requests.
func (p *Pod) answered(c *call, result jsontext.Value, rejection *protocol.Error) {
	p.dropCall(c)
	switch c.Method {
	case protocol.MethodInitialize:
		handshake, err := decode[protocol.InitializeResult](result, rejection)
		if err == nil {
			err = handshake.Check()
		}
		if err != nil {
			p.refuse(ReasonHandshakeRefused, err.Error())
			return
		}
		p.state.Stage, p.state.Bridge.Capabilities = stageInstall, handshake.Capabilities
	case protocol.MethodSkillsConfigure:
		if p.state.Stage = stageReady; rejection != nil {
			p.refuse(ReasonSkillsFailed, "the bridge did not take the skills: "+rejection.Message)
		}
	case protocol.MethodInstallationStatus, protocol.MethodInstallationRun:
		p.installAnswered(c, result, rejection)
	default:
		p.probeAnswered(c.Method, result, rejection)
	}
}

// taskDone takes the result of one of the pod's own tasks.
func (p *Pod) taskDone(c *call, result stream.TaskResult) {
	p.dropCall(c)
	var skills protocol.SkillsConfigureParams
	switch {
	case c.Method == taskMeasure:
		p.state.Full = result.Error == "" && result.FreeBytes < p.config.MinFree
	case c.Method == taskInstall && result.Error != "":
		p.installFailed(result.Error)
	case c.Method == taskInstall:
		p.askInstallation(checkAfter)
	case result.Error != "" || protocol.Unmarshal(result.Roots, &skills.Roots) != nil:
		p.refuse(ReasonSkillsFailed, "laying the skills out: "+result.Error)
	default:
		p.ask(protocol.MethodSkillsConfigure, "", skills)
	}
}

func decode[T any](result jsontext.Value, rejection *protocol.Error) (value T, err error) {
	if rejection != nil {
		return value, rejection
	}
	err = protocol.Unmarshal(result, &value)
	return value, err
}
