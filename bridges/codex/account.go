package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// accountUsage starts Codex only if it has a ChatGPT login. A key has no allowance.
func accountUsage(ctx context.Context, t *agent.Thread) (*protocol.AccountUsage, error) {
	login, _ := os.ReadFile(filepath.Join(codexHome(t.Env), "auth.json")) // Most have none.
	if agent.Decode[agent.Object](login)["tokens"] == nil {
		return nil, nil
	}
	rpc, err := connect(ctx, t, func(protocol.Message) {})
	if err != nil {
		return nil, err
	}
	raw, err := rpc.Request(ctx, "account/rateLimits/read", agent.Object{})
	if err != nil {
		return nil, err
	}
	limits := agent.Decode[notification](raw).RateLimits
	usage := &protocol.AccountUsage{Status: protocol.AccountUsageOK, PlanLabel: protocol.NullString(limits.Plan)}
	for _, w := range []*rateWindow{limits.Primary, limits.Secondary} {
		if w == nil {
			continue
		}
		window := protocol.UsageWindow{Label: w.label(), UsedPercent: min(w.UsedPercent, 100)}
		if w.ResetsAt > 0 {
			window.ResetsAt = protocol.NullString(time.Unix(int64(w.ResetsAt), 0).UTC().Format(time.RFC3339))
		}
		usage.Windows = append(usage.Windows, window)
	}
	return usage, nil
}

func (w rateWindow) label() string {
	const hour, day = 60, 24 * 60
	switch {
	case w.Minutes > day:
		return fmt.Sprintf("%d days", w.Minutes/day)
	case w.Minutes > hour:
		return fmt.Sprintf("%d hours", w.Minutes/hour)
	case w.Minutes > 0:
		return fmt.Sprintf("%d minutes", w.Minutes)
	}
	return "Allowance"
}
