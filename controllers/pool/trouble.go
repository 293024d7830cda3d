package pool

import (
	"maps"

	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/controllers/peers"
	"bobbin.dev/bobbin/session"
)

// Trouble says why threads of a Provider wait.
type Trouble struct {
	// Pool is for threads that have no pod, and Claims for those whose pod is not well.
	Pool   session.Problem
	Claims map[string]session.Problem
}

type troubleMessage struct {
	Provider types.NamespacedName
	Trouble  Trouble
}

// Join shares the leader's findings with the replicas that write the status of threads.
func (p *Pools) Join(bus *peers.Bus) {
	p.sendTrouble = peers.Topic(bus, "trouble", func(_ peers.ID, m troubleMessage) { p.keepTrouble(m.Provider, m.Trouble) })
	bus.OnResync(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for provider, pool := range p.pools {
			if p.loaded {
				p.sendTrouble(troubleMessage{provider, pool.trouble})
			}
		}
	})
}

// SetTrouble takes what the Provider's reconciler has found.
func (p *Pools) SetTrouble(provider types.NamespacedName, trouble Trouble) {
	if p.keepTrouble(provider, trouble) {
		p.sendTrouble(troubleMessage{provider, trouble})
	}
}

func (p *Pools) keepTrouble(provider types.NamespacedName, trouble Trouble) (changed bool) {
	p.mu.Lock()
	pool := p.pool(provider)
	changed = trouble.Pool != pool.trouble.Pool || !maps.Equal(trouble.Claims, pool.trouble.Claims)
	if pool.trouble = trouble; pool.slots+len(pool.members)+len(pool.waiters)+len(trouble.Claims) == 0 && trouble.Pool.Reason == "" {
		delete(p.pools, provider)
	}
	p.mu.Unlock()
	if changed {
		p.TroubleChanged(provider)
	}
	return changed
}

// Trouble says what is wrong with a claim's pod, and what keeps the Provider from starting one.
func (p *Pools) Trouble(provider types.NamespacedName, claim string) (ofClaim, ofPool session.Problem) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pool := p.pools[provider]; pool != nil {
		return pool.trouble.Claims[claim], pool.trouble.Pool
	}
	return ofClaim, ofPool
}
