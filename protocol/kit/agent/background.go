package agent

import (
	"cmp"
	"slices"
	"time"

	"bobbin.dev/bobbin/protocol"
)

// defaultBackgroundWait is how long a turn waits for a command that the agent has left running. Nothing
// tells a build from a server, so the wait is short. The provider option backgroundWait changes it.
const defaultBackgroundWait = 20 * time.Second

func backgroundWait(options protocol.Options) (time.Duration, error) {
	const what = `a duration, such as "2m"`
	text := defaultBackgroundWait.String()
	if err := Option(options.ProviderOptions, "backgroundWait", what, &text); err != nil {
		return 0, err
	}
	wait, err := time.ParseDuration(text)
	if err != nil {
		return 0, protocol.Errorf(protocol.CodeInvalidParams, "the bridge option backgroundWait must be %s", what)
	}
	return wait, nil
}

// Answered is End for an agent whose work can outlive its answer. The turn stays open while a
// background delegation does, and for a short wait while a background task that it began does. The
// Dialect calls Answered again when such work ends, or Resumed when the agent goes on.
func (t *Thread) Answered(checkpoint string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn == nil {
		return
	}
	delegated := func(o *openItem) bool { return o.item.Type == protocol.ItemDelegation && o.item.Background }
	leftRunning := func(o *openItem) bool { return o.item.Type == protocol.ItemBackgroundTask && o.turn == t.turn }
	switch {
	case slices.ContainsFunc(t.items, delegated):
		t.stopLingering()
		t.setIdle(true)
	case slices.ContainsFunc(t.items, leftRunning):
		t.linger(checkpoint)
	default:
		t.end(completed(checkpoint))
	}
}

// MayGoOn is Answered for an agent that is likely to go on by itself at once. If it has not after a
// short wait, the turn ends.
func (t *Thread) MayGoOn(checkpoint string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn != nil {
		t.linger(checkpoint)
	}
}

// Idle says that the agent has answered, and that the Dialect keeps the turn open for its sub-agents.
func (t *Thread) Idle() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn != nil {
		t.setIdle(true)
	}
}

// Resumed says that the agent is at work: in the running turn, or else in one that it begins by itself.
func (t *Thread) Resumed() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.openTurn()
	t.stopLingering()
	t.setIdle(false)
}

// LeftRunning shows a command or a sub-agent that goes on in the background, until BackgroundEnded.
// The kind is the type of the item that it would otherwise be.
func (t *Thread) LeftRunning(id, kind, description string) {
	t.Open(id, "", protocol.Item{
		Type: protocol.ItemBackgroundTask, FamilyID: id, TaskType: kind, Description: description,
		Status: protocol.StatusPending, TaskStatus: "running",
	})
}

// BackgroundEnded closes what LeftRunning opened. The status is completed, failed or stopped.
func (t *Thread) BackgroundEnded(id, status, summary string) {
	task, open := t.Item(id)
	if !open || task.Type != protocol.ItemBackgroundTask {
		return
	}
	task.TaskStatus = cmp.Or(status, "completed")
	task.Summary = summary
	task.Status = cmp.Or(map[string]string{"failed": protocol.StatusFailed, "stopped": protocol.StatusInterrupted}[status], protocol.StatusCompleted)
	t.Close(id, task, status == "failed", "")
}

func completed(checkpoint string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindTurnBoundary, Status: protocol.StatusCompleted, ProviderCheckpointID: checkpoint}
}

func (t *Thread) setIdle(idle bool) {
	if t.turn.idle == idle {
		return
	}
	t.turn.idle = idle
	t.closeText()
	state := "running"
	if idle {
		state = "idle"
	}
	t.emit(protocol.Delta{Kind: protocol.KindTurnMainRun, State: state})
}

// linger ends the turn after the background wait, unless it ends or is resumed before.
func (t *Thread) linger(checkpoint string) {
	current := t.turn
	if current.lingering != nil {
		return
	}
	t.closeText()
	var timer *time.Timer
	timer = time.AfterFunc(t.backgroundWait, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.turn == current && current.lingering == timer {
			t.end(completed(checkpoint))
		}
	})
	current.lingering = timer
}

func (t *Thread) stopLingering() {
	if t.turn.lingering != nil {
		t.turn.lingering.Stop()
		t.turn.lingering = nil
	}
}
