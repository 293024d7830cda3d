package assembler

import (
	"time"

	"bobbin.dev/bobbin/session"
)

const (
	beat = 5 * time.Millisecond
	// streakToStream keeps the few commits of a short turn from waiting.
	streakToStream = 4
)

// A rhythm has the claims that only stream commit on a common beat. They then share one sync, and a
// busy manager wakes 200 times a second instead of once a token. A change of state ends it.
type rhythm struct{ streak int }

// committing notes a commit. One that took long to fold says that the pod has a backlog, which must not wait.
func (r *rhythm) committing(changes session.Changes, folding time.Duration) {
	r.streak++
	if changes.State != nil || len(changes.Commands) > 0 || folding > beat {
		r.streak = 0
	}
}

// beat is what the next cycle waits for a multiple of, or zero.
func (r *rhythm) beat() time.Duration {
	if r.streak < streakToStream {
		return 0
	}
	return beat
}
