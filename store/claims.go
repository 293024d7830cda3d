package store

import (
	"context"
	"database/sql"
	"errors"
)

// Claim is a volume claim of a Provider. Its pod has the same name.
type Claim struct {
	ID                        int64
	Namespace, Name, Provider string
	// Exclusive claims serve one thread in their life. Used says that a thread was placed.
	Exclusive, Used bool
}

const selectClaims = `SELECT id, namespace, name, provider, exclusive, used FROM claims `

func scanClaim(rows *sql.Rows) (c Claim, err error) {
	err = rows.Scan(&c.ID, &c.Namespace, &c.Name, &c.Provider, &c.Exclusive, &c.Used)
	return c, err
}

// Claims lists the claims of all namespaces.
func (s *Store) Claims(ctx context.Context) ([]Claim, error) {
	return query(ctx, s, scanClaim, selectClaims+`ORDER BY namespace, name`)
}

// Claim returns the claim that has a name, or ErrNotFound.
func (s *Store) Claim(ctx context.Context, namespace, name string) (Claim, error) {
	return first(query(ctx, s, scanClaim, selectClaims+`WHERE namespace = $1 AND name = $2`, namespace, name))
}

// CreateClaim records a claim, before its Kubernetes objects are made.
func (s *Store) CreateClaim(ctx context.Context, c Claim) (Claim, error) {
	c.ID = randomID()
	return c, s.write(ctx, func(t tx) error {
		t.exec(`INSERT INTO claims (id, namespace, name, provider, exclusive, used, epoch, position) VALUES ($1, $2, $3, $4, $5, $6, 0, 0)`,
			c.ID, c.Namespace, c.Name, c.Provider, c.Exclusive, c.Used)
		t.exec(`INSERT INTO claim_states (claim) VALUES ($1)`, c.ID)
		return nil
	})
}

// ClaimNeeded reports whether a thread that is not deleted lives on the claim.
func (s *Store) ClaimNeeded(ctx context.Context, c Claim) (bool, error) {
	return first(query(ctx, s, column[bool],
		`SELECT EXISTS (SELECT 1 FROM threads WHERE namespace = $1 AND claim = $2 AND deleted_at = 0)`, c.Namespace, c.Name))
}

// DeleteClaim forgets a claim whose volume is gone, and takes its threads off it.
func (s *Store) DeleteClaim(ctx context.Context, c Claim) error {
	return s.write(ctx, func(t tx) error {
		t.exec(`UPDATE threads SET claim = '', active = FALSE WHERE namespace = $1 AND claim = $2`, c.Namespace, c.Name)
		t.exec(`DELETE FROM commands WHERE claim = $1`, c.ID)
		t.exec(`DELETE FROM claim_states WHERE claim = $1`, c.ID)
		t.exec(`DELETE FROM claims WHERE id = $1`, c.ID)
		return nil
	})
}

// Lease is the right to commit for a claim and its threads. It lasts until the next Acquire.
type Lease struct {
	Claim int64
	Epoch int64
}

// ErrFenced refuses a commit whose writer no longer has the right to make it.
var ErrFenced = errors.New("another writer has taken over")

// Command is a committed command for a pod.
type Command struct {
	Number uint64
	Data   []byte
}

// ClaimState is what a claim's driver saves of its pod.
type ClaimState struct {
	State, Config []byte
	Cursor        uint64
}

// Acquired is a claim's lease, with what its earlier holders committed.
type Acquired struct {
	Lease
	ClaimState
	Commands []Command
}

// Acquire raises a claim's epoch and returns its saved state. From then on, commits under an earlier lease
// fail.
func (s *Store) Acquire(ctx context.Context, c Claim) (Acquired, error) {
	acquired := Acquired{Lease: Lease{Claim: c.ID}}
	err := s.write(ctx, func(t tx) error {
		if !t.fetch([]any{&acquired.Epoch, &acquired.Cursor}, `UPDATE claims SET epoch = epoch + 1 WHERE id = $1 RETURNING epoch, position`, c.ID) {
			return ErrNotFound
		}
		t.fetch([]any{&acquired.State, &acquired.Config}, `SELECT state, config FROM claim_states WHERE claim = $1`, c.ID)
		return nil
	})
	if err != nil {
		return acquired, err
	}
	acquired.Commands, err = query(ctx, s, func(rows *sql.Rows) (c Command, err error) {
		err = rows.Scan(&c.Number, &c.Data)
		return c, err
	}, `SELECT number, data FROM commands WHERE claim = $1 ORDER BY number`, c.ID)
	return acquired, err
}
