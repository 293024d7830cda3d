package session

import (
	"time"

	"bobbin.dev/bobbin/conversation"
)

// SignIn is what the latest turn that could tell has shown of the agent's key or login. A bridge's own
// health check cannot know, since it calls no model.
type SignIn struct {
	At time.Time `json:"at,omitzero"`
	// Refusal is empty if the turn completed.
	Refusal string `json:"refusal,omitzero"`
}

func (c *Claim) noteSignIn(outcome conversation.Outcome) {
	switch {
	case outcome.Reason == conversation.ReasonAuthRequired:
		c.state.Bridge.SignIn = SignIn{At: c.now, Refusal: conversation.Clip(outcome.Message, maxMessage)}
	case outcome.State == conversation.Completed:
		c.state.Bridge.SignIn = SignIn{At: c.now}
	}
}
