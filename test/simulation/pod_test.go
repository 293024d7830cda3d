package simulation

import (
	"encoding/binary"
	"fmt"
	"time"

	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/fleet/podstream"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
	. "bobbin.dev/bobbin/test/expect"
)

// A pod is a sidecar with its journal. Like a real one, it goes on starting, connecting and obeying for a
// while after it is deleted.
type pod struct {
	*world
	claim, uid        string
	revision          int
	createdAt, goneBy time.Time
	running, gone     bool

	journal     []stream.Record
	lastCommand uint64
	link        *link
	bridge      bridge
	// drain is the pool's first decision to remove it, with what was true just then.
	drain drainNote
}

type drainNote struct {
	pool.Drain
	wasReady, wasOutdated, wasNeeded, wasSpare bool
	newThreadsWaiting                          int
}

func (w *world) startPod(claim string) {
	p := &pod{world: w, claim: claim, uid: fmt.Sprint("pod-", len(w.started)), revision: w.revision, createdAt: w.now()}
	p.bridge = bridge{pod: p, turns: map[string]string{}}
	w.pods[claim] = p
	w.started = append(w.started, p)
	w.after(w.upTo(slowestStart), func() {
		p.running = true
		p.record(stream.KindRunStarted, Must(protocol.Marshal(stream.RunStarted{Run: p.uid})))
		p.reconnect()
	})
	w.wakeProvider(provider)
}

func (p *pod) noteDrain(drain pool.Drain, m pool.Member, waiting int) {
	if p.drain.UID == "" {
		p.drain = drainNote{
			Drain: drain, wasReady: m.PodUID == p.uid && m.Bridge.Ready, wasOutdated: p.revision != p.world.revision,
			wasNeeded: m.Needed || !m.Used, wasSpare: m.Exclusive && !m.Used, newThreadsWaiting: waiting,
		}
	}
}

func (p *pod) delete() {
	p.goneBy = p.now().Add(30 * time.Second)
	p.after(p.upTo(slowestStop), func() {
		p.record(stream.KindTerminating, nil)
		p.record(stream.KindRunExited, Must(protocol.Marshal(stream.RunExited{Cause: "the pod was stopped", Terminated: true})))
		p.gone = true
		if p.link != nil {
			p.link.closed = true
		}
		delete(p.pods, p.claim)
		p.wakeProvider(provider)
	})
	p.wakeProvider(provider)
}

func (p *pod) record(kind stream.Kind, data []byte) {
	if p.gone || !p.running {
		return
	}
	p.journal = append(p.journal, stream.Record{Offset: uint64(len(p.journal) + 1), Time: p.now(), Kind: kind, Data: data})
	if p.link != nil {
		p.link.host.wake()
	}
}

func (p *pod) reconnect() {
	p.link = nil
	p.inManager(p.upTo(slowestMessage), func() {
		if h := p.hosts[p.claim]; h != nil && p.running && !p.gone && p.link == nil {
			p.link = &link{pod: p, host: h}
			h.work.Stream = p.link
			h.wake()
		}
	})
}

func (p *pod) obey(commands []store.Command) {
	for _, stored := range commands {
		var command stream.Command
		Expect(protocol.Unmarshal(stored.Data[1:], &command)).To(Succeed())
		if p.gone || command.Run != p.uid || command.Number <= p.lastCommand {
			continue
		}
		p.lastCommand = command.Number
		p.record(stream.KindCommand, binary.BigEndian.AppendUint64(nil, command.Number))
		p.bridge.take(command)
	}
}

// A link is one connection of a pod. It implements fleet.Stream.
type link struct {
	pod              *pod
	host             *host
	welcomed, closed bool
	sent             uint64
}

func (l *link) Hello() (session.Identity, stream.Hello) {
	return session.Identity{UID: l.pod.uid}, stream.Hello{Run: l.pod.uid}
}

func (l *link) Take() ([]podstream.Frame, bool) {
	if !l.welcomed {
		return nil, !l.closed
	}
	records := l.pod.journal[l.sent:]
	l.sent = uint64(len(l.pod.journal))
	return []podstream.Frame{{Records: records}}, !l.closed
}

func (l *link) Welcome(cursor uint64, commands []store.Command) {
	l.welcomed = true
	l.sent = cursor
	l.pod.obey(commands)
	l.host.wake()
}

func (l *link) Confirm(_ uint64, commands []store.Command) { l.pod.obey(commands) }

func (l *link) Close(string) { l.closed = true }
