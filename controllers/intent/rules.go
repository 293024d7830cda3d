package intent

import (
	"strings"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/client"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/policy"
)

// addRules gives a spec its Provider's rules. One that is malformed blocks every turn, since it may be the one
// that was meant to deny.
func addRules(spec *conversation.Spec, provider *v1alpha1.ProviderSpec) {
	spec.Rules = client.Rules(provider)
	if err := spec.Rules.Validate(); err != nil {
		spec.Blocked = conversation.Stalling(ReasonNotAllowed, "the Provider has a malformed rule: "+err.Error())
	}
	if !spec.Rules.Restrict() {
		return
	}
	spec.BridgeMode = policy.LowestMode(client.OfferedModes(provider))
	// A denial carries no reason, so without this an agent tries one way after another.
	var denied []string
	for _, rule := range spec.Rules {
		if rule.Decision == policy.Deny {
			denied = append(denied, "- "+rule.Subject())
		}
	}
	if len(denied) > 0 {
		const lead = "\n\nThis team's rules deny the following. Do not try them, and do not work around them.\n"
		spec.Instructions = strings.TrimSpace(spec.Instructions + lead + strings.Join(denied, "\n"))
	}
}
