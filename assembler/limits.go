package assembler

import (
	"fmt"

	"bobbin.dev/bobbin/assembler/event"
)

// Bounds on one Thread. Past one, a provider/warning says what was cut.
const (
	// MaxOpenItems and MaxOpenBytes bound the open items, and separately the
	// pending tasks and delegations.
	MaxOpenItems = 4096
	MaxOpenBytes = 64 << 20
	// MaxTextBytes bounds the text accumulated for all open items together.
	MaxTextBytes = 64 << 20
	MaxOpenTurns = 1024
	// MaxQueuedInputs bounds the accepted inputs that wait for a turn.
	MaxQueuedInputs = 1024
	// MaxNotices bounds, per turn, the warnings about these limits and the
	// events that are set aside.
	MaxNotices = 256
)

// Bounds that forget the oldest entry silently, as bb's do.
const (
	maxMappedIDs      = 1024
	maxProgressKeys   = 1024
	maxSettledKeys    = 512
	maxGrammarItems   = 512
	maxCompletedTurns = 4096
	maxStreams        = 1024
	maxThreadStates   = 256
)

// cut emits a warning that says what was dropped because a limit was reached.
func (t *Thread) cut(format string, args ...any) {
	if t.mayNotice() {
		t.warn(fmt.Sprintf(format, args...))
	}
}

// mayNotice counts a notice and reports whether to show it. Past the limit,
// only a count is shown, each time it grows tenfold.
func (t *Thread) mayNotice() bool {
	t.head.Notices++
	hidden := t.head.Notices - MaxNotices
	if hidden <= 0 || t.cfg.DropRefused != nil {
		return true
	}
	for n := 1; n <= hidden; n *= 10 {
		if n == hidden {
			t.warn(fmt.Sprintf("More than %d events were refused or cut in this turn; left out so far: %d", MaxNotices, hidden))
		}
	}
	return false
}

func (t *Thread) warn(summary string) {
	t.publish(event.New(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: summary}))
}
