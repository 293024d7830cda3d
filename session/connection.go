package session

import (
	"time"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/stream"
)

// Identity is what the cluster says of a pod that connects.
type Identity struct{ UID, Digest, Revision string }

// Connect takes a pod's hello, and gives the cursor that its records must follow. It refuses a pod
// that is known to be gone.
func (p *Pod) Connect(pod Identity, hello stream.Hello) (cursor uint64, ok bool) {
	if pod.UID == p.state.UID && p.state.Gone {
		return 0, false
	}
	if pod.UID != p.state.UID {
		p.Lose(p.state.UID, "the pod was replaced")
		p.cursor, p.state = 0, podState{
			Full: p.state.Full,
			UID:  pod.UID, Digest: pod.Digest, Revision: pod.Revision,
			LastCommand: p.state.LastCommand, CommandsDone: p.state.LastCommand,
		}
	}
	p.SetSecrets(hello.Secrets)
	if p.connected = true; hello.Acknowledged > p.cursor || hello.LastCommand > p.state.LastCommand {
		p.skipGap(hello)
	}
	return p.cursor, true
}

// skipGap deals with a pod that is ahead of the store, which was restored from a backup.
func (p *Pod) skipGap(hello stream.Hello) {
	const cause = "the store is behind the pod's journal, so some history is missing"
	for _, t := range p.Threads() {
		// One that has just recovered from its status knows which of its entries came since.
		if t.state.RecoveredAt.IsZero() || t.passed(t.state.RecoveredAt, explanationWindow) {
			t.reportGap(cause)
			if t.holdQueued(doubtful); t.spec == nil {
				p.doubted[t.id] = true
			}
		}
	}
	p.endRun(stream.RunExited{Cause: cause}, false)
	// The numbers that the lost history used are unknown, but are all below the time in microseconds.
	p.state.LastCommand = max(p.state.LastCommand, uint64(p.now.UnixMicro()))
	p.cursor, p.state.Run, p.state.CommandsDone = max(p.cursor, hello.Acknowledged), hello.Run, p.state.LastCommand
	p.stopRun()
}

// Disconnect says that the stream is closed. The run goes on.
func (p *Pod) Disconnect() { p.connected = false }

// SetSecrets gives the values to mask from now on.
func (p *Pod) SetSecrets(values []string) {
	p.masker = mask.New(values)
	for _, t := range p.threads {
		if t.fold != nil {
			t.fold.SetMasker(p.masker)
		}
	}
}

// Drain stops new turns from going to a pod, so that it can be deleted once nothing is in flight.
func (p *Pod) Drain(uid string) {
	if uid == p.state.UID && !p.state.Gone {
		p.state.Draining = true
	}
}

// Lose says that a pod no longer runs. Whatever its journal had not delivered is lost with it.
func (p *Pod) Lose(uid, cause string) {
	if uid != p.state.UID || p.state.Gone {
		return
	}
	p.journalNow = p.now
	p.endRun(stream.RunExited{Cause: cause, Terminated: true}, false)
	p.state.Gone, p.state.Draining, p.connected = true, false, false
}

// Explanation is the cluster's account of why a pod's bridge container ended.
type Explanation struct {
	Pod, Cause string
	// At is when the container ended. It is zero for a cause that ends the whole pod.
	At time.Time
}

// Explain adds to the message of the turns that this end has failed, or is about to.
func (p *Pod) Explain(why Explanation) { p.explanation = why }
