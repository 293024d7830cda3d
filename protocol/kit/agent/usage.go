package agent

import (
	"net/url"
	"os"
	"path/filepath"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

// Used adds one model call, or one prompt's calls, to the session's total. A window of 0 is unknown.
func (t *Thread) Used(tokens protocol.Tokens, window float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn != nil && tokens.TotalTokens > 0 {
		t.emit(t.meter.Add(tokens, window))
	}
}

// Tokens is the breakdown for an agent that counts cached input apart from other input.
func Tokens(input, output, cacheRead, cacheWrite float64) protocol.Tokens {
	return protocol.Tokens{
		TotalTokens: input + output + cacheRead + cacheWrite, InputTokens: input, OutputTokens: output,
		CachedInputTokens: cacheRead + cacheWrite, CacheReadInputTokens: &cacheRead, CacheWriteInputTokens: &cacheWrite,
	}
}

// ContextWindow says how full the context is, and what the session has cost. A size of 0 is unknown.
func (t *Thread) ContextWindow(used, size float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delta := protocol.Delta{Kind: protocol.KindContextWindow, Used: &used, Attach: protocol.AttachCurrentOrLast}
	if size > 0 {
		delta.Size = &size
	}
	if t.cost.session.Amount > 0 {
		delta.Cost = new(t.cost.session)
	}
	t.emit(delta)
}

// cost makes a session's cost start from nothing, although agents count on across a resume.
type cost struct {
	// before is the agent's last figure in the session that this one continues.
	before  float64
	session protocol.Cost
}

// AddCost adds dollars to the session's cost, which the next ContextWindow reports.
func (t *Thread) AddCost(dollars float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cost.session = protocol.Cost{Amount: t.cost.session.Amount + dollars, Currency: "USD"}
}

// SetLifetimeCost is AddCost for an agent that reports a running total of the whole conversation.
func (t *Thread) SetLifetimeCost(total protocol.Cost) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.live || total.Amount == 0 {
		return
	}
	if total.Amount < t.cost.before {
		t.cost.before = 0 // The agent has started over itself.
	}
	t.cost.session = protocol.Cost{Amount: total.Amount - t.cost.before, Currency: total.Currency}
	if path := costPath(t.ID); os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, Encode(total.Amount), 0o600) // Without it the next session overstates its cost.
	}
}

// DataDir is a folder for a bridge's own files, which outlives the process.
func DataDir(name string) string {
	if dir := kit.ReadEnv().DataDir; dir != "" {
		return filepath.Join(dir, name)
	}
	return filepath.Join(os.Getenv("HOME"), ".local", "share", "bobbin", name)
}

func costPath(id string) string { return filepath.Join(DataDir("costs"), url.PathEscape(id)+".json") }

func loadCost(id string) float64 {
	raw, _ := os.ReadFile(costPath(id)) // Most sessions have none.
	return Decode[float64](raw)
}

func forgetCost(id string) { _ = os.Remove(costPath(id)) }
