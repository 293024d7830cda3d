package assembler

import (
	"time"

	"bobbin.dev/bobbin/store"
)

const (
	beat = 5 * time.Millisecond
	// streakToStream keeps the few commits of a short turn from waiting.
	streakToStream = 4
)

// A rhythm has the claims that only stream commit on a common beat. They then share one sync, and a
// busy manager wakes 200 times a second instead of once a token. A change of state ends it.
type rhythm struct{ streak int }

// committed notes a batch. One that took long to fold says that the pod has a backlog, which must not wait.
func (r *rhythm) committed(batch store.Batch, folding time.Duration) {
	if r.streak++; batch.State != nil || len(batch.Commands) > 0 || folding > beat {
		r.streak = 0
	}
}

// wait is how long the next cycle is put off.
func (r *rhythm) wait(now time.Time) time.Duration {
	if r.streak < streakToStream {
		return 0
	}
	return now.Truncate(beat).Add(beat).Sub(now)
}
