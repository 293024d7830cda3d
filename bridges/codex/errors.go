package main

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

type turnError struct {
	Message string `json:"message"`
	Details string `json:"additionalDetails"`
	// Info is a name, or an object with one name that holds an HTTP status.
	Info jsontext.Value `json:"codexErrorInfo"`
}

var categories = map[string]string{
	"unauthorized": "unauthorized", "rateLimitExceeded": "rate-limit", "usageLimitExceeded": "rate-limit",
	"contextWindowExceeded": "context-window-exceeded", "sessionBudgetExceeded": "budget-exceeded",
	"apiKeySpendLimitExceeded": "billing", "projectSpendLimitExceeded": "billing", "organizationSpendLimitExceeded": "billing",
	"serverOverloaded": "overloaded", "internalServerError": "internal", "badRequest": "bad-request", "modelNotFound": "bad-request",
	"cyberPolicy": "policy", "bioPolicy": "policy", "sandboxError": "sandbox",
	"httpConnectionFailed": "connection-failed", "responseStreamConnectionFailed": "connection-failed",
	"responseStreamDisconnected": "stream-disconnected", "responseTooManyFailedAttempts": "too-many-failed-attempts",
}

func (e turnError) failure() agent.Failure {
	f := agent.Failure{Message: strings.TrimSpace(e.Message + "\n" + e.Details), Code: agent.Decode[string](e.Info)}
	for name, info := range agent.Decode[map[string]struct {
		Status int `json:"httpStatusCode"`
	}](e.Info) {
		f.Code = name
		f.Status = info.Status
	}
	f.Category = categories[f.Code]
	// Codex has no code for these, and names the API's reason in its message.
	for reason, category := range map[string]string{"max_output_tokens": "max-output-tokens", "content_filter": "policy"} {
		if strings.Contains(f.Message, "reason: "+reason) {
			f.Category = category
		}
	}
	return f
}

type rateLimits struct {
	Plan      string      `json:"planType"`
	Primary   *rateWindow `json:"primary"`
	Secondary *rateWindow `json:"secondary"`
}

type rateWindow struct {
	UsedPercent float64 `json:"usedPercent"`
	Minutes     int     `json:"windowDurationMins"`
	ResetsAt    float64 `json:"resetsAt"`
}

// translate is nil for an account with no windows, as one with an API key is.
func (r rateLimits) translate() *protocol.RateLimits {
	if cmp.Or(r.Primary, r.Secondary) == nil {
		return nil
	}
	limits := &protocol.RateLimits{ProviderID: "codex", Status: "allowed", Kind: "subscription-window"}
	for _, w := range []*rateWindow{r.Primary, r.Secondary} {
		if w == nil {
			continue
		}
		window := protocol.RateLimitWindow{Status: "allowed"}
		if w.ResetsAt > 0 {
			window.ResetsAtMs = new(w.ResetsAt * 1000)
		}
		if w.UsedPercent >= 100 {
			window.Status = "blocked"
			limits.Status = "blocked"
		}
		limits.Windows = append(limits.Windows, window)
	}
	return limits
}
