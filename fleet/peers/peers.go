// Package peers lets the replicas of the manager tell each other things, through their shared store.
//
// Messages are hints. What must last is in the store, and after any lapse every replica says again what it
// knows. With a store that is not shared there are no peers, and nothing is sent.
package peers

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
)

const (
	heartbeat = time.Second
	// Silence is how long a replica goes unheard before it counts as gone.
	Silence = 4 * time.Second
)

// ID tells one run of a replica from all others. Zero is nobody.
type ID uint64

// Medium carries broadcasts to every replica, the sender included. The store is one.
type Medium interface {
	// Shared is false if there can be no other replica.
	Shared() bool
	Broadcast(ctx context.Context, message []byte) error
	// Listen calls listening once broadcasts are heard, and returns when they no longer are.
	Listen(ctx context.Context, listening func(), heard func(message []byte)) error
}

// Bus is one replica's end.
type Bus struct {
	medium Medium
	clock  clock.Clock
	log    logr.Logger
	self   ID
	// These are set before Start.
	handlers map[string]func(ID, json.RawMessage) error
	resyncs  []func()

	mu      sync.Mutex
	outbox  envelope
	pending chan struct{}
	heard   map[ID]time.Time
	// since is when this replica began to hear the others, and zero while it does not.
	since   time.Time
	failure string
	// connections counts the times that it has begun to hear them.
	connections int
}

type envelope struct {
	From ID
	// Hello asks everyone to say again what they know.
	Hello    bool      `json:",omitempty"`
	Messages []message `json:",omitempty"`
}

type message struct {
	Topic string
	Body  json.RawMessage
}

// New makes a bus.
func New(medium Medium, clock clock.Clock, log logr.Logger) *Bus {
	return &Bus{
		medium: medium, clock: clock, log: log, self: ID(rand.Uint64() | 1),
		handlers: map[string]func(ID, json.RawMessage) error{}, pending: make(chan struct{}, 1), heard: map[ID]time.Time{},
	}
}

// Topic registers what to do with one kind of message from other replicas, and gives the function that
// sends one. Neither may block.
func Topic[T any](b *Bus, name string, handle func(from ID, body T)) (send func(T)) {
	b.handlers[name] = func(from ID, encoded json.RawMessage) error {
		var body T
		err := json.Unmarshal(encoded, &body)
		if err == nil {
			handle(from, body)
		}
		return err
	}
	return func(body T) {
		if !b.medium.Shared() {
			return
		}
		encoded, err := json.Marshal(body)
		if err != nil {
			b.log.Error(err, "Could not encode a message", "topic", name)
			return
		}
		b.enqueue(func(e *envelope) { e.Messages = append(e.Messages, message{name, encoded}) })
	}
}

// Shared reports whether there can be other replicas.
func (b *Bus) Shared() bool { return b.medium.Shared() }

// Resync has every replica say again what it knows, and look for what it has missed.
func (b *Bus) Resync() { b.enqueue(func(e *envelope) { e.Hello = true }) }

// OnResync registers a function that says again what this replica knows.
func (b *Bus) OnResync(resync func()) { b.resyncs = append(b.resyncs, resync) }

func (b *Bus) enqueue(add func(*envelope)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	add(&b.outbox)
	select {
	case b.pending <- struct{}{}:
	default:
	}
}

// Gone reports whether a replica has been silent for long, while this one was listening.
func (b *Bus) Gone(replica ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	// Hearing itself lately shows that this replica is not the one that was cut off or frozen.
	listening := !b.since.IsZero() && b.clock.Since(b.since) > Silence/2 && b.clock.Since(b.heard[b.self]) < 2*heartbeat
	return listening && b.clock.Since(b.heard[replica]) > Silence
}

// Failure says why this replica cannot hear the others, while it cannot.
func (b *Bus) Failure() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failure
}

// Replicas counts those that are alive, this one included.
func (b *Bus) Replicas() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	count := 1
	for replica, at := range b.heard {
		if b.clock.Since(at) > Silence {
			delete(b.heard, replica)
		} else if replica != b.self {
			count++
		}
	}
	return count
}

// NeedLeaderElection is false, since every replica takes part.
func (b *Bus) NeedLeaderElection() bool { return false }

// Start sends and listens until the context ends, as a runnable of the manager.
func (b *Bus) Start(ctx context.Context) error {
	if !b.medium.Shared() {
		return nil
	}
	var sender sync.WaitGroup
	defer sender.Wait()
	sender.Go(func() { b.send(ctx) })
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := b.medium.Listen(ctx, b.listening, b.receive)
		b.enqueue(func(*envelope) {
			b.since = time.Time{}
			b.failure = err.Error()
		})
		if ctx.Err() == nil {
			b.log.Error(err, "Cannot hear the other replicas")
		}
	}, heartbeat/2)
	return nil
}

func (b *Bus) listening() {
	b.enqueue(func(e *envelope) {
		e.Hello = true
		b.since = b.clock.Now()
		b.failure = ""
		b.connections++
	})
}

// AfterReconnect makes a periodic chore do its work only if this replica has lost the store and found it
// again, as in a failover.
func (b *Bus) AfterReconnect(work func(context.Context) error) (chore func(context.Context) error) {
	handled := 1
	return func(ctx context.Context) error {
		b.mu.Lock()
		connections := b.connections
		b.mu.Unlock()
		if connections <= handled {
			return nil
		}
		err := work(ctx)
		if err == nil {
			handled = connections
		}
		return err
	}
}

func (b *Bus) send(ctx context.Context) {
	for lapsed := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-b.pending:
		case <-b.clock.After(heartbeat):
		}
		b.mu.Lock()
		out := b.outbox
		b.outbox = envelope{}
		b.mu.Unlock()
		out.From = b.self
		out.Hello = out.Hello || lapsed
		// Each body is JSON already.
		encoded, _ := json.Marshal(out)
		lapsed = b.medium.Broadcast(ctx, encoded) != nil
	}
}

func (b *Bus) receive(encoded []byte) {
	var in envelope
	if err := json.Unmarshal(encoded, &in); err != nil {
		b.log.Error(err, "Could not decode a broadcast")
		return
	}
	b.mu.Lock()
	b.heard[in.From] = b.clock.Now()
	b.mu.Unlock()
	for _, m := range in.Messages {
		// A topic that this release does not know is a later one's.
		if handle := b.handlers[m.Topic]; handle != nil && in.From != b.self {
			if err := handle(in.From, m.Body); err != nil {
				b.log.Error(err, "Could not decode a message", "topic", m.Topic)
			}
		}
	}
	if in.Hello {
		for _, resync := range b.resyncs {
			resync()
		}
	}
}
