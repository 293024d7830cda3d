package simulation

import (
	"fmt"
	"slices"
	"time"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/store"
)

// An object is a Thread with a spec.id, so it is the same conversation whenever it is applied again.
type object struct {
	*world
	name    string
	id      store.ThreadID
	entries []conversation.Entry
	// exists is false once it is deleted, and finalized says whether that went through its finalizer.
	exists, finalized bool
	// followUps is how many more its author sends, each when the last has ended.
	followUps int
	settled   bool
	// held has the turns that it has shown as held. Nobody ever sends a Continue.
	held map[string]bool
}

func (w *world) create(followUps int, kinds ...string) *object {
	o := &object{
		world: w, name: fmt.Sprint("t", len(w.objects)), id: store.ThreadID(1<<62 + len(w.objects)),
		exists: true, followUps: followUps, held: map[string]bool{},
	}
	w.objects[o.name] = o
	for _, kind := range kinds {
		o.send(kind)
	}
	return o
}

func (o *object) send(kind string) {
	name := fmt.Sprint(o.name, "-", len(o.entries), "-", kind)
	o.entries = append(o.entries, conversation.Entry{Name: name, Hash: name, Action: conversation.Prompt, Prompt: name})
	o.changed()
}

func (o *object) changed() {
	o.settled = false
	o.wakeThread(keyOf(o.name))
}

func (o *object) intent() *fleet.Intent {
	spec := conversation.Spec{Mode: protocol.PermissionAcceptEdits, Entries: slices.Clone(o.entries)}
	spec.Budget.Tokens = budget
	spec.Timeouts = conversation.Timeouts{Queue: 24 * time.Hour, TurnStart: 2 * time.Minute, Silence: silence, IdleSession: 30 * time.Minute}
	return &fleet.Intent{Name: o.name, Spec: spec, Observer: observer{o, len(o.entries)}}
}

// remove deletes the Thread.
func (o *object) remove(finalized bool) {
	if !o.exists {
		return
	}
	o.exists = false
	o.finalized = finalized
	o.changed()
	// A Thread is there until its finalizer has run.
	if finalized {
		o.reconcileThread(keyOf(o.name))
	}
}

func (o *object) apply() {
	o.exists = true
	o.changed()
}

type observer struct {
	*object
	entries int
}

func (observer) Release() {}

func (o observer) Show(view fleet.View) {
	for _, turn := range view.Report.Turns {
		if turn.State == conversation.Held {
			o.held[turn.Name] = true
		}
	}
	if !view.Report.Settled || o.settled || !o.exists || o.entries != len(o.object.entries) {
		return
	}
	o.settled = true
	if o.followUps > 0 {
		o.after(o.upTo(10*time.Second), func() {
			if o.followUps > 0 {
				o.followUps--
				o.send(works)
			}
		})
	}
}

// done reports whether every Thread that exists has settled, and no bridge has a turn.
func (w *world) done() bool {
	for _, o := range w.objects {
		if o.exists && (!o.settled || o.followUps > 0) {
			return false
		}
	}
	for _, p := range w.pods {
		if len(p.bridge.turns) > 0 {
			return false
		}
	}
	return true
}
