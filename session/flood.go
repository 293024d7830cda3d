package session

import (
	"time"

	"bobbin.dev/bobbin/conversation"
)

// A thread on a shared pod may print floodBurst at once, and floodRate a second for ever. That is a
// thousand times what a model produces.
const (
	floodBurst = 256 << 20
	floodRate  = 1 << 20
)

// flood is a leaky bucket of a thread's output.
type flood struct {
	level float64
	at    time.Time
}

// meterOutput stops a thread that keeps flooding the stdout and the journal that it shares with others.
func (t *Thread) meterOutput(bytes int) {
	f := &t.flood
	if now := t.claim.journalNow; now != f.at {
		f.level = max(0, f.level-max(0, now.Sub(f.at).Seconds())*floodRate)
		f.at = now
	}
	f.level += float64(bytes)
	if f.level > floodBurst && t.claim.config.Slots > 1 && t.state.Stop == nil && t.working() {
		f.level = 0
		t.stopFor(codeFlooding, because(conversation.ReasonFlooding, "the agent printed 256 MiB beyond 1 MiB a second, on a pod that other threads share"))
	}
}
