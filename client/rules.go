package client

import (
	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/policy"
)

// Rules gives a Provider's rules, in the form in which they are judged.
func Rules(provider *v1alpha1.ProviderSpec) (rules policy.Rules) {
	for _, rule := range provider.Rules {
		rules = append(rules, policy.Rule{Command: rule.Command, Path: rule.Path, Tool: rule.Tool, Preset: rule.Preset, Decision: policy.Decision(rule.Decision)})
	}
	return rules
}

// OfferedModes lists the permission modes that a Provider offers. None means all.
func OfferedModes(provider *v1alpha1.ProviderSpec) (modes []string) {
	for _, mode := range provider.Offers.PermissionModes {
		modes = append(modes, string(mode))
	}
	return modes
}
