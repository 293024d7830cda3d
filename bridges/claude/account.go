package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

var allowanceWindows = []struct{ key, label string }{
	{"five_hour", "5 hours"}, {"seven_day", "7 days"}, {"seven_day_opus", "7 days, Opus"}, {"seven_day_sonnet", "7 days, Sonnet"},
}

// accountUsage starts Claude Code only if it has a login. A key has no allowance.
func accountUsage(ctx context.Context, t *agent.Thread) (*protocol.AccountUsage, error) {
	if _, err := os.Stat(filepath.Join(configDir(t.Env), ".credentials.json")); err != nil && t.Env["CLAUDE_CODE_OAUTH_TOKEN"] == "" {
		return nil, nil
	}
	// Claude Code counts this request among the traffic that a session does without.
	t.Env.Default(agent.Env{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "", "DISABLE_TELEMETRY": "1", "DISABLE_ERROR_REPORTING": "1"})
	s := newSession(t)
	if _, err := s.connect(ctx, "--no-session-persistence"); err != nil {
		return nil, err
	}
	raw, err := s.control(ctx, agent.Object{"subtype": "get_usage"})
	account := agent.Decode[struct {
		Plan      string                    `json:"subscription_type"`
		Available bool                      `json:"rate_limits_available"`
		Limits    map[string]jsontext.Value `json:"rate_limits"`
	}](raw)
	switch {
	case err != nil || !account.Available:
		return nil, err
	case account.Limits == nil:
		return nil, errors.New("the agent could not read the account's allowance")
	}
	usage := &protocol.AccountUsage{Status: protocol.AccountUsageOK, PlanLabel: protocol.NullString(account.Plan)}
	for _, known := range allowanceWindows {
		window := agent.Decode[struct {
			Used     *float64            `json:"utilization"`
			ResetsAt protocol.NullString `json:"resets_at"`
		}](account.Limits[known.key])
		if window.Used != nil {
			usage.Windows = append(usage.Windows, protocol.UsageWindow{Label: known.label, UsedPercent: min(*window.Used, 100), ResetsAt: window.ResetsAt})
		}
	}
	return usage, nil
}
