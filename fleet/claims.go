package fleet

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/store"
)

// Claims keeps the leader's three lists of claims in step: the store's, the fleet's and the pools'. It does
// all of the pools' SQL, so that a slow store holds no lock that a driver takes.
type Claims struct {
	Store *store.Store
	Fleet *Fleet
	Pools *pool.Pools

	// mu keeps a listing from being overtaken by a claim's creation or removal. Only reconcilers take it.
	mu     sync.Mutex
	loaded atomic.Bool
}

// Load opens the claims that the store has. The first call that succeeds does the work.
func (c *Claims) Load(ctx context.Context) error {
	if c.loaded.Load() {
		return nil
	}
	return c.Reload(ctx)
}

// Reload follows a store that may have lost its last commits, and with them a claim.
func (c *Claims) Reload(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	stored, err := c.Store.Claims(ctx)
	if err != nil {
		return fmt.Errorf("listing the claims: %w", err)
	}
	ids := map[int64]bool{}
	for _, claim := range stored {
		ids[claim.ID] = true
	}
	for _, claim := range c.Pools.Claims() {
		if !ids[claim.ID] {
			c.Fleet.Log.Info("The store has lost a claim", "namespace", claim.Namespace, "claim", claim.Name)
			c.forget(claim)
		}
	}
	for _, claim := range stored {
		if _, known := c.Pools.Find(claim); !known {
			c.open(claim, false)
		}
	}
	c.loaded.Store(true)
	return nil
}

func (c *Claims) open(claim store.Claim, isNew bool) {
	c.Pools.Add(claim, isNew)
	c.Fleet.Open(claim, isNew)
}

func (c *Claims) forget(claim store.Claim) {
	c.Pools.Remove(claim)
	c.Fleet.Close(claim)
}

// Ensure records a claim, unless its Provider has one of that name.
func (c *Claims) Ensure(ctx context.Context, claim store.Claim) (store.Claim, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if existing, known := c.Pools.Find(claim); known {
		return existing, nil
	}
	claim, err := c.Store.CreateClaim(ctx, claim)
	if err != nil {
		return claim, fmt.Errorf("recording claim %s: %w", claim.Name, err)
	}
	c.open(claim, true)
	return claim, nil
}

// Check tells a Provider's pool which claims threads still live on, where it is not sure. While the store
// cannot say, a claim is kept, and its driver reports the failure.
func (c *Claims) Check(ctx context.Context, provider types.NamespacedName) {
	for _, doubt := range c.Pools.Doubts(provider) {
		if needed, err := c.Store.ClaimNeeded(ctx, doubt.Claim); err == nil {
			c.Pools.Resolve(doubt, needed)
		}
	}
}

// Bury gives a thread its tombstone, and has its claim's driver free it.
func (c *Claims) Bury(ctx context.Context, record store.Record) error {
	if err := c.Store.Tombstone(ctx, record.ID, c.Fleet.Clock.Now()); err != nil {
		return fmt.Errorf("recording the deletion of thread %s: %w", record.ID, err)
	}
	// The pool hears first, so that it starts no pod to clean a volume that is about to go.
	c.Pools.Recheck(types.NamespacedName{Namespace: record.Namespace, Name: record.Provider}, record.Claim)
	if host := c.Fleet.Host(record.Namespace, record.Claim); host != nil {
		host.Delete(record.ID)
	}
	return nil
}

// Remove forgets a claim that has no pod, after deleteVolume has succeeded. It leaves one that a thread needs.
func (c *Claims) Remove(ctx context.Context, claim store.Claim, deleteVolume func() error) error {
	needed, err := c.Store.ClaimNeeded(ctx, claim)
	if err != nil {
		return fmt.Errorf("looking for the threads of claim %s: %w", claim.Name, err)
	}
	if needed {
		c.Pools.Recheck(pool.ProviderOf(claim), claim.Name)
		return nil
	}
	if err := deleteVolume(); err != nil {
		return fmt.Errorf("deleting the volume of claim %s: %w", claim.Name, err)
	}
	if host := c.Fleet.Host(claim.Namespace, claim.Name); host != nil {
		if err := host.Retire(ctx); err != nil {
			return fmt.Errorf("freeing the threads of claim %s: %w", claim.Name, err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.Store.DeleteClaim(ctx, claim); err != nil {
		return fmt.Errorf("removing claim %s from the store: %w", claim.Name, err)
	}
	c.forget(claim)
	return nil
}
