package provider

import (
	"bobbin.dev/bobbin/client"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

// rulesTrouble says why the Provider's rules do not hold as they are written, if they do not.
func (p *pass) rulesTrouble() conversation.Problem {
	rules := client.Rules(&p.provider.Spec)
	if err := rules.Validate(); err != nil {
		return conversation.Problem{Reason: reasonInvalidSpec, Message: err.Error() + "; no turn starts until it is mended"}
	}
	if handshake := p.status.Handshake; rules.Restrict() && handshake != nil && handshake.ApprovalEnforcedBy == protocol.EnforcedByProvider {
		const message = "the bridge decides by itself what to ask about, so rules that ask or deny cannot hold; those on paths still hold at the push"
		return conversation.Problem{Reason: "RulesNotEnforced", Message: message}
	}
	return conversation.Problem{}
}
