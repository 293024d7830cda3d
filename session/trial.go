package session

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

const (
	// trialThread names the trial session's workspace, and is the subject of its calls.
	trialThread = "thr_trial"
	// trialPause is how long a trial session that failed waits before it is tried again.
	trialPause = time.Minute
)

// Trial asks for proof that the bridge can open a session with its options. A handshake does not start the
// agent, so it passes with arguments that the agent refuses. The session gets no prompt, and is discarded.
type Trial struct {
	Mode  string `json:"mode"`
	Model string `json:"model,omitzero"`
}

// sessionOpened takes any session as that proof.
func (c *Claim) sessionOpened() {
	c.state.Bridge.Opened = true
	c.state.Bridge.TrialFailure = ""
}

func (c *Claim) trialCall() *call {
	for _, pending := range c.state.Calls {
		if pending.Subject == trialThread {
			return pending
		}
	}
	return nil
}

func (c *Claim) beginTrial() {
	if c.config.Trial == nil || c.state.Bridge.Opened || c.state.Draining || c.trialCall() != nil || c.now.Sub(c.state.TriedAt) < trialPause {
		return
	}
	c.state.TriedAt = c.now
	c.runTrialTask(taskPrepare, stream.Task{Prepare: &stream.Prepare{}})
}

func (c *Claim) runTrialTask(method string, task stream.Task) {
	c.state.Calls = append(c.state.Calls, &call{Number: c.runTask(trialThread, task), Method: method, Subject: trialThread})
}

func (c *Claim) trialTaskDone(method string, result stream.TaskResult) {
	switch {
	case method == taskRemove:
	case result.Error != "":
		c.trialFailed(result.Error)
	case c.config.Trial == nil:
		// A thread has come meanwhile, and its session will be the proof.
		c.state.TriedAt = time.Time{}
		c.runTrialTask(taskRemove, stream.Task{Remove: true})
	default:
		c.startTrialSession(result)
	}
}

func (c *Claim) startTrialSession(prepared stream.TaskResult) {
	// The mode comes from the API's enum, so it is one of the three.
	options, _ := protocol.NewOptions(c.config.Trial.Mode, protocol.EscalationDeny)
	options.Model = c.config.Trial.Model
	options.EnvVars = c.config.EnvVars
	options.ProviderOptions = c.config.Options
	build := protocol.Build{ThreadID: trialThread, Cwd: prepared.Path, InstructionMode: protocol.InstructionsAppend, Options: options}
	// The list is the pod's own encoding; without one there are no tools.
	_ = protocol.Unmarshal(prepared.Tools, &build.DynamicTools)
	c.ask(protocol.MethodThreadStart, trialThread, protocol.ThreadStartParams{Build: build})
}

// trialAnswered goes on from start to stop, discard and remove. Only the first can fail the trial.
func (c *Claim) trialAnswered(method string, result jsontext.Value, rejection *protocol.Error) {
	ref := protocol.Ref{ThreadID: trialThread, ProviderThreadID: c.state.Trial}
	switch method {
	case protocol.MethodThreadStart:
		identity, err := decode[protocol.Identity](result, rejection)
		if err == nil && identity.ProviderThreadID == "" {
			err = errors.New("the result of thread/start has no providerThreadId")
		}
		if err != nil {
			c.trialFailed(err.Error())
			c.runTrialTask(taskRemove, stream.Task{Remove: true})
			return
		}
		c.sessionOpened()
		c.state.Trial = identity.ProviderThreadID
		ref.ProviderThreadID = identity.ProviderThreadID
		c.ask(protocol.MethodThreadStop, trialThread, protocol.NewThreadStopParams(ref, ""))
	case protocol.MethodThreadStop:
		c.ask(protocol.MethodThreadDiscard, trialThread, ref)
	default:
		c.state.Trial = ""
		c.runTrialTask(taskRemove, stream.Task{Remove: true})
	}
}

// trialCut is called when the run ends. A bridge that dies while it opens the session has failed the trial.
func (c *Claim) trialCut(exit stream.RunExited) {
	switch pending := c.trialCall(); {
	case pending == nil:
	case pending.Method == protocol.MethodThreadStart && !exit.Requested && !exit.Terminated:
		c.trialFailed(withStderr(exit))
	default:
		c.state.TriedAt = time.Time{}
	}
}

func (c *Claim) trialFailed(cause string) {
	if !c.state.Bridge.Opened {
		c.state.Bridge.TrialFailure = conversation.Clip("the bridge could not open a session: "+cause, maxMessage)
	}
}
