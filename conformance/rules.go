package conformance

import (
	"errors"
	"slices"
)

// The rules that others depend on, or that the assembler names too.
const (
	ruleHandshake        = "handshake/initialize"
	ruleStart            = "session/start-identity"
	ruleTurn             = "turn/lifecycle"
	ruleFork             = "session/fork-identity"
	ruleResume           = "session/resume-identity"
	ruleOpensBeforeDelta = "item/opens-before-delta"
)

// live is the state that the rules hand on to each other.
type live struct {
	*bridge
	main, forked, held *thread
}

// liveRules run in this order, in one process.
var liveRules = []struct {
	id string
	// needs names a rule that must have passed for this one to be tried.
	needs string
	check func(*live) error
}{
	{ruleHandshake, "", (*live).initialize},
	{"rpc/unknown-method", ruleHandshake, (*live).unknownMethod},
	{"rpc/invalid-params", ruleHandshake, (*live).invalidParams},
	{"rpc/non-json-ignored", ruleHandshake, (*live).garbage},
	{"rpc/response-not-request", ruleHandshake, (*live).strayResponse},
	{"skills/configure-declared", ruleHandshake, (*live).configureSkills},
	{"commands/list-declared", ruleHandshake, (*live).listCommands},
	{ruleStart, ruleHandshake, func(l *live) error { return l.main.start() }},
	{ruleTurn, ruleStart, func(l *live) error { return l.main.run() }},
	{"session/start-identity-announced", ruleStart, func(l *live) error { return l.main.awaitAnnouncement() }},
	{ruleFork, ruleTurn, (*live).fork},
	{"session/fork-identity-announced", ruleFork, (*live).forkAnnounced},
	{"stop/release-not-interrupted", ruleTurn, (*live).release},
	{ruleResume, ruleTurn, func(l *live) error { return l.main.resume() }},
	{"session/resume-id-uniqueness", ruleResume, (*live).uniqueIDs},
	{"turn/settles-without-activity", ruleResume, (*live).noWork},
	{"recovery/session-archived", ruleResume, (*live).archived},
	{"session/threads-independent", ruleTurn, (*live).independent},
	{"stop/interrupt-settles-before-result", ruleTurn, (*live).interrupt},
	{"events/schema-valid", ruleStart, func(l *live) error { return l.faults.invalid }},
	{ruleOpensBeforeDelta, ruleStart, func(l *live) error { return l.faults.unopened }},
	{"presentation/icon-namespaced-declared", ruleStart, (*live).declaredIcons},
}

func checkLive(b *bridge, report *Report) {
	l := &live{bridge: b, main: b.newThread()}
	endBlamed := false
	for _, rule := range liveRules {
		if rule.needs != "" && !slices.Contains(report.Rules(Passed), rule.needs) {
			report.add(rule.id, inapplicable("it needs "+rule.needs))
			continue
		}
		err := rule.check(l)
		if b.ended != nil && errors.Is(err, b.ended) {
			// An exit breaks only the first rule to meet it.
			if endBlamed {
				err = inapplicable("the bridge had ended")
			}
			endBlamed = true
		}
		report.add(rule.id, err)
	}
}
