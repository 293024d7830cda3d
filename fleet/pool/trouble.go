package pool

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet/peers"
)

// Trouble says why threads of a Provider wait.
type Trouble struct {
	// Pool is for threads that have no pod, and Claims for those whose pod is not well.
	Pool   conversation.Problem
	Claims map[string]conversation.Problem
}

// Equal reports whether two troubles say the same.
func (t Trouble) Equal(other Trouble) bool {
	return t.Pool == other.Pool && maps.Equal(t.Claims, other.Claims)
}

type troubleNews struct {
	Provider types.NamespacedName
	Trouble  Trouble
}

// Troubles carries the leader's findings to every replica, since each writes the status of some threads.
type Troubles struct {
	show func(types.NamespacedName, Trouble)
	send func(troubleNews)

	mu sync.Mutex
	// found has what this replica last found of each Provider, while it leads.
	found map[types.NamespacedName]Trouble
}

// NewTroubles calls show, on every replica, when a Provider's trouble has changed. It must not block.
func NewTroubles(bus *peers.Bus, show func(types.NamespacedName, Trouble)) *Troubles {
	t := &Troubles{show: show, found: map[types.NamespacedName]Trouble{}}
	t.send = peers.Topic(bus, "trouble", func(_ peers.ID, heard troubleNews) { show(heard.Provider, heard.Trouble) })
	bus.OnResync(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for provider, trouble := range t.found {
			t.send(troubleNews{provider, trouble})
		}
	})
	return t
}

// Set takes what a Provider's reconciler has found.
func (t *Troubles) Set(provider types.NamespacedName, trouble Trouble) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if before, known := t.found[provider]; known && before.Equal(trouble) {
		return
	}
	t.found[provider] = trouble
	t.show(provider, trouble)
	t.send(troubleNews{provider, trouble})
}

// Forget is for a Provider that is gone, and has no claims left.
func (t *Troubles) Forget(provider types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.found, provider)
}
