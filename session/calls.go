package session

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

// A call is a request to the bridge, or a task for the pod, that has no answer yet. Its command's
// number is also its id.
type call struct {
	Number uint64 `json:"number"`
	// Method is the request's, or one of the tasks below.
	Method string `json:"method"`
	// Subject is the name of the turn or the id of the ask that it is for.
	Subject string `json:"subject,omitzero"`
	// Request is the id of the bridge's request that a tool call answers.
	Request jsontext.Value `json:"request,omitzero"`
	// Age counts from when the journal shows the command.
	Written bool        `json:"written,omitzero"`
	Age     journalTime `json:"age,omitzero"`
}

const (
	taskPrefix     = "task "
	taskPrepare    = taskPrefix + "prepare"
	taskAttach     = taskPrefix + "attach"
	taskTranscribe = taskPrefix + "transcribe"
	taskLocate     = taskPrefix + "locate"
	taskTool       = taskPrefix + "tool"
	taskTitle      = taskPrefix + "title"
	taskFinish     = taskPrefix + "finish"
	taskExport     = taskPrefix + "export"
	taskRemove     = taskPrefix + "remove"
	taskSkills     = taskPrefix + "skills"
	taskInstall    = taskPrefix + "install"
	taskMeasure    = taskPrefix + "measure"
)

const (
	requestTimeout      = 30 * time.Second
	constructionTimeout = 120 * time.Second
	serviceTimeout      = 5 * time.Minute
	toolTimeout         = 30 * time.Minute
	taskTimeout         = time.Hour
)

func (c *call) timeout() time.Duration {
	switch c.Method {
	case protocol.MethodThreadStart, protocol.MethodThreadResume, protocol.MethodThreadFork:
		return constructionTimeout
	case taskTool:
		return toolTimeout
	case taskTitle, taskTranscribe:
		return serviceTimeout
	case taskPrepare, taskFinish, taskExport, taskRemove, taskInstall:
		return taskTimeout
	}
	return requestTimeout
}

// concurrent calls belong to a running turn. Any other call is the thread's one step in progress.
func (c *call) concurrent() bool {
	return c.Method == protocol.MethodTurnStart || c.Method == protocol.MethodTurnSteer || c.Method == taskTool || c.Method == taskLocate
}

// readiesEntry tells the steps that only gather what a queued entry needs, and so can be made again.
func (c *call) readiesEntry() bool {
	return c.Method == taskAttach || c.Method == taskTranscribe || c.Method == protocol.MethodModelList
}

func (c *call) isTask() bool { return strings.HasPrefix(c.Method, taskPrefix) }

func (c *call) late() string { return c.Method + " got no answer in " + c.timeout().String() }

func (t *Thread) request(method, subject string, params any) *call {
	return t.await(&call{Number: t.pod.request(method, params), Method: method, Subject: subject})
}

func (t *Thread) runTask(method, subject string, task stream.Task) *call {
	return t.await(&call{Number: t.pod.runTask(t.id, task), Method: method, Subject: subject})
}

func (t *Thread) await(c *call) *call {
	t.state.Calls = append(t.state.Calls, c)
	t.touch()
	return c
}

func (t *Thread) findCall(match func(*call) bool) *call {
	if i := slices.IndexFunc(t.state.Calls, match); i >= 0 {
		return t.state.Calls[i]
	}
	return nil
}

func (t *Thread) currentStep() *call {
	return t.findCall(func(c *call) bool { return !c.concurrent() && c.Method != taskTitle })
}

// dropCall makes a late answer count for nothing.
func (t *Thread) dropCall(c *call) {
	t.state.Calls = slices.DeleteFunc(t.state.Calls, func(other *call) bool { return other == c })
	t.touch()
}

func (t *Thread) cancelTask(c *call) {
	t.dropCall(c)
	t.pod.cancelTask(c)
}

// answered takes the bridge's response to a call.
func (t *Thread) answered(c *call, result jsontext.Value, rejection *protocol.Error) {
	t.dropCall(c)
	switch c.Method {
	case protocol.MethodThreadStart, protocol.MethodThreadResume, protocol.MethodThreadFork:
		t.constructed(c.Method, result, rejection)
	case protocol.MethodTurnStart, protocol.MethodTurnSteer:
		t.turnAnswered(t.turns[c.Subject], rejection)
	case protocol.MethodModelList:
		t.listed(result, rejection)
	case protocol.MethodThreadStop:
		t.stopped(result, rejection)
	case protocol.MethodThreadGoalClear:
		t.goalCleared(t.turns[c.Subject], result, rejection)
	case protocol.MethodThreadNameSet:
		t.renamed(c.Subject, rejection)
	case protocol.MethodThreadArchive:
		t.archived(rejection)
	case protocol.MethodThreadUnarchive:
		t.unarchived(rejection)
	case protocol.MethodThreadDiscard:
		t.warnIfRejected("discard the session", rejection)
	}
}

// taskDone takes the pod's result of a task.
func (t *Thread) taskDone(c *call, result stream.TaskResult) {
	t.dropCall(c)
	switch c.Method {
	case taskPrepare:
		t.prepared(result)
	case taskAttach:
		t.attached(t.turns[c.Subject], result)
	case taskTranscribe:
		t.transcribed(t.turns[c.Subject], result)
	case taskTitle:
		t.titled(result)
	case taskLocate:
		t.located(c.Subject, result)
	case taskTool:
		t.toolDone(c, result)
	case taskFinish:
		t.finished(result)
	case taskExport:
		t.exported(c.Subject, result)
	case taskRemove:
		t.removed(result)
	}
}

// timedOut fails a call. A timeout says nothing of what the bridge did, so it never permits a retry.
func (t *Thread) timedOut(c *call) {
	message := c.late()
	switch {
	case c.isTask():
		t.cancelTask(c)
		t.taskDone(c, stream.TaskResult{Error: message})
	case c.Method == protocol.MethodTurnSteer:
		t.dropCall(c)
	case c.Method == protocol.MethodTurnStart:
		t.dropCall(c)
		if turn := t.turns[c.Subject]; turn.State == Running && turn.TurnID == "" {
			t.requestStop(failure(ReasonRequestTimeout, message))
		}
	default:
		t.answered(c, nil, &protocol.Error{Code: codeTimeout, Message: message})
	}
}

// codeTimeout stands in for a response that never came.
const codeTimeout = -1
