package session

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

// Pod is the state machine of one claim, through all of its pods. Threads that have no claim yet use
// one that never connects.
type Pod struct {
	provider string
	state    podState
	config   PodConfig
	threads  map[string]*Thread
	masker   *mask.Masker
	decoder  protocol.DeltaDecoder
	// connected says that the pod's stream is open, so its secrets are known.
	connected   bool
	explanation Explanation

	// now is the manager's clock, and journalNow the pod's at the latest record.
	now, journalNow time.Time
	// elapsed is journal time that the deadlines have not been given yet.
	elapsed   time.Duration
	freeSlots int

	commands   []stream.Command
	savedState []byte
}

type podState struct {
	// UID, Digest and Revision are those of the latest pod that connected.
	UID      string `json:"uid,omitzero"`
	Digest   string `json:"digest,omitzero"`
	Revision string `json:"revision,omitzero"`
	// Gone says that the pod no longer exists, and Draining that it takes no new turn.
	Gone     bool `json:"gone,omitzero"`
	Draining bool `json:"draining,omitzero"`
	// Cursor is the last record that was applied. Clock is its time, less the run's pauses.
	Cursor uint64    `json:"cursor,omitzero"`
	Clock  time.Time `json:"clock,omitzero"`

	// Run is the one in progress. Stopping says that it was told to end, and Terminating that the
	// cluster told it.
	Run           string `json:"run,omitzero"`
	Stopping      bool   `json:"stopping,omitzero"`
	Terminating   bool   `json:"terminating,omitzero"`
	RestartWanted bool   `json:"restartWanted,omitzero"`
	Bridge        Bridge `json:"bridge,omitzero"`
	// Calls are the requests that belong to no thread.
	Calls []*call `json:"calls,omitzero"`

	// LastCommand is the highest number given out. Those up to CommandsDone are in the journal, or void.
	LastCommand  uint64 `json:"lastCommand,omitzero"`
	CommandsDone uint64 `json:"commandsDone,omitzero"`
}

// RestorePod continues from a saved state, which is empty for a new claim.
func RestorePod(provider string, saved []byte, now time.Time) (*Pod, error) {
	p := &Pod{provider: provider, threads: map[string]*Thread{}, savedState: saved, now: now, journalNow: now}
	if len(saved) > 0 {
		if err := json.Unmarshal(saved, &p.state); err != nil {
			return nil, fmt.Errorf("restoring a pod of %s: %w", provider, err)
		}
	}
	return p, nil
}

// SetTime gives the manager's clock for what follows.
func (p *Pod) SetTime(now time.Time) { p.now = now.UTC() }

// Configure gives what the Provider asks of the pod. No session opens before the first call.
func (p *Pod) Configure(config PodConfig) { p.config = config }

// Thread finds a hosted thread, or gives nil.
func (p *Pod) Thread(id string) *Thread { return p.threads[id] }

// Forget drops a thread that is no longer active.
func (p *Pod) Forget(t *Thread) { delete(p.threads, t.id) }

// Threads lists the hosted threads in a fixed order.
func (p *Pod) Threads() []*Thread {
	return slices.SortedFunc(maps.Values(p.threads), func(a, b *Thread) int { return cmp.Compare(a.id, b.id) })
}

// Step sends whatever comes next, for the pod and for each thread, the longest waiter first.
func (p *Pod) Step() {
	p.stepBridge()
	var waiters []*Thread
	p.freeSlots = 0
	for _, t := range p.threads {
		if t.state.Session == nil && t.wantsSession() {
			waiters = append(waiters, t)
		} else {
			t.step()
		}
	}
	if len(waiters) > 0 {
		p.seat(waiters)
	}
	// A step may have left the process with nothing in flight.
	p.stepBridge()
}

// Changes is what must be committed, in one transaction, before any of its commands is sent.
type Changes struct {
	State   []byte
	Threads []ThreadChange
	// Commands are new. Those up to CommandsDone need not be sent any more.
	Commands     []stream.Command
	CommandsDone uint64
	Cursor       uint64
	// Needed is false if nothing but time has passed, so that a commit can wait.
	Needed bool
}

// Take returns what has changed since the last call.
func (p *Pod) Take() Changes {
	changes := Changes{State: encode(&p.state), Commands: p.commands, CommandsDone: p.state.CommandsDone, Cursor: p.state.Cursor}
	for _, t := range p.threads {
		if t.touched {
			change := t.take()
			changes.Threads = append(changes.Threads, change)
			changes.Needed = changes.Needed || !change.Empty()
		}
	}
	timeless := p.state
	timeless.Cursor, timeless.Clock = 0, time.Time{}
	state := encode(&timeless)
	changes.Needed = changes.Needed || !bytes.Equal(state, p.savedState)
	p.commands, p.savedState = nil, state
	return changes
}

func (p *Pod) ready() bool {
	return p.connected && p.state.Run != "" && p.state.Bridge.Ready && !p.state.Stopping && p.config.Slots > 0
}

func (p *Pod) capabilities() protocol.Capabilities { return p.state.Bridge.Capabilities }

func (p *Pod) byProviderID(id string) *Thread {
	for _, t := range p.threads {
		if t.fold != nil && (t.state.ProviderThreadID == id || t.announcedID == id) {
			return t
		}
	}
	return nil
}

// forkPendingFrom reports whether a fork on this claim has yet to copy the thread.
func (p *Pod) forkPendingFrom(source string) bool {
	for _, t := range p.threads {
		if t.state.Fork.pending() && t.state.Fork.Source == source && t.wantsSession() {
			return true
		}
	}
	return false
}
