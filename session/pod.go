package session

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/ingest"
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
	checker  ingest.Checker
	threads  map[string]*Thread
	masker   *mask.Masker
	decoder  protocol.DeltaDecoder
	// connected says that the pod's stream is open, so its secrets are known.
	connected   bool
	explanation Explanation
	// doubted are the threads that met a gap before their spec came, whose entries may have run in it.
	doubted map[string]bool

	// now is the manager's clock, and journalNow the pod's at the latest record.
	now, journalNow time.Time
	// cursor is the last record that was applied, and clock its time less the run's pauses.
	cursor uint64
	clock  time.Time
	// unmeasured says that threads have worked on the volume since measuredAt.
	unmeasured bool
	measuredAt time.Time
	// elapsed is journal time that the deadlines have not been given yet.
	elapsed   time.Duration
	freeSlots int

	commands                []stream.Command
	savedState, savedConfig []byte
	configChanged           bool
}

type podState struct {
	// UID, Digest and Revision are those of the latest pod that connected.
	UID      string `json:"uid,omitzero"`
	Digest   string `json:"digest,omitzero"`
	Revision string `json:"revision,omitzero"`
	// Gone says that the pod no longer exists, and Draining that it takes no new turn.
	Gone     bool `json:"gone,omitzero"`
	Draining bool `json:"draining,omitzero"`
	// Full says that the volume has little room left.
	Full bool `json:"full,omitzero"`

	runState
	Bridge   Bridge    `json:"bridge,omitzero"`
	ProbedAt time.Time `json:"probedAt,omitzero"`

	// LastCommand is the highest number given out. Those up to CommandsDone are in the journal, or void.
	LastCommand  uint64 `json:"lastCommand,omitzero"`
	CommandsDone uint64 `json:"commandsDone,omitzero"`
}

// runState is the part of a pod's state that ends with its run.
type runState struct {
	// Run is the one in progress. Stopping says that it was told to end, and Terminating that the
	// cluster told it.
	Run           string     `json:"run,omitzero"`
	Stopping      bool       `json:"stopping,omitzero"`
	Terminating   bool       `json:"terminating,omitzero"`
	RestartWanted bool       `json:"restartWanted,omitzero"`
	Stage         stage      `json:"stage,omitzero"`
	Installing    installing `json:"installing,omitzero"`
	RefusedAt     time.Time  `json:"refusedAt,omitzero"`
	// Calls are the requests and tasks that belong to no thread.
	Calls []*call `json:"calls,omitzero"`
}

// SavedPod is what earlier commits hold for a claim. Its zero value is a new claim.
type SavedPod struct {
	State, Config []byte
	// Cursor is the last record that was applied.
	Cursor uint64
}

// RestorePod continues from what was saved.
func RestorePod(provider string, saved SavedPod, now time.Time) (*Pod, error) {
	p := &Pod{
		provider: provider, threads: map[string]*Thread{}, doubted: map[string]bool{}, now: now.UTC(), journalNow: now.UTC(),
		savedState: saved.State, savedConfig: saved.Config, cursor: saved.Cursor,
	}
	var config PodConfig
	if err := errors.Join(decodeSaved(saved.State, &p.state), decodeSaved(saved.Config, &config)); err != nil {
		return nil, fmt.Errorf("restoring a pod of %s: %w", provider, err)
	}
	p.setConfig(config)
	return p, nil
}

func decodeSaved(saved []byte, into any) error {
	if len(saved) == 0 {
		return nil
	}
	return json.Unmarshal(saved, into, jsontext.AllowDuplicateNames(true))
}

// SetTime gives the manager's clock for what follows.
func (p *Pod) SetTime(now time.Time) { p.now = now.UTC() }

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
	// State and Config are nil if they are as they were saved.
	SavedPod
	Threads []ThreadChange
	// Commands are new. Those up to CommandsDone need not be sent any more.
	Commands     []stream.Command
	CommandsDone uint64
	// Needed is false if nothing but time has passed, so that a commit can wait.
	Needed bool
}

// Take returns what has changed since the last call.
func (p *Pod) Take() Changes {
	changes := Changes{SavedPod: SavedPod{Cursor: p.cursor}, Commands: p.commands, CommandsDone: p.state.CommandsDone}
	touched := 0
	for _, t := range p.threads {
		if t.touched {
			touched++
		}
	}
	changes.Threads = slices.Grow(changes.Threads, touched)
	for _, t := range p.threads {
		if t.touched {
			change := t.take()
			changes.Threads = append(changes.Threads, change)
			changes.Needed = changes.Needed || !change.Empty()
			p.unmeasured = p.unmeasured || len(change.Events) > 0 || change.Freed
		}
	}
	if state := encode(&p.state); !bytes.Equal(state, p.savedState) {
		changes.State, p.savedState, changes.Needed = state, state, true
	}
	if p.configChanged {
		changes.Config, changes.Needed = p.savedConfig, true
	}
	p.commands, p.configChanged = nil, false
	return changes
}

func (p *Pod) ready() bool {
	return p.connected && p.state.Run != "" && p.state.Bridge.Ready && !p.state.Stopping && p.config.Slots > 0
}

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
