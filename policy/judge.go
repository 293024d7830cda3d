// Package policy decides whether a request is allowed, is denied or needs a person. It does no I/O.
//
// The strictest rule that matches decides. With none, what a person has allowed for the session counts, and
// then the permission mode.
package policy

import (
	"slices"

	"bobbin.dev/bobbin/protocol"
)

// Request is something that an agent asks for, with all that it is judged by.
type Request struct {
	Payload protocol.InteractionPayload
	// Changes are the paths that a file change touches.
	Changes []string

	Mode string
	// EnforcedBy is the bridge's word on who applies the mode.
	EnforcedBy string
	// Planning says that the turn is to change no file.
	Planning bool
	Rules    Rules
	Grants   []Grant

	// Workspace is the thread's folder, and Repository says that it is a git checkout.
	Workspace  string
	Repository bool
	// Located gives, for each path that an earlier Verdict asked about, where it leads once links are followed.
	// It is nil until the pod has been asked.
	Located map[string]string
}

// Verdict is a decision, and why.
type Verdict struct {
	// Locate, unless it is empty, has paths to look up in the pod. Judge must then be called again, with
	// Located set, and the rest of this verdict does not count.
	Locate []string

	Decision Decision
	// Why is for people, and names the rules that decided. It is empty if the mode has left it to a person.
	Why string
	// Grants are what allowing it for the session would add. With none, only this one request can be allowed.
	Grants []Grant
}

func byRule(rule *Rule, what string) Verdict {
	verbs := map[Decision]string{Allow: " is allowed", Ask: " needs an approver", Deny: " is denied"}
	return Verdict{Decision: rule.Decision, Why: what + verbs[rule.Decision] + " by the rule " + rule.String()}
}

// Judge decides a request.
func Judge(r Request) Verdict {
	if r.Payload.Kind != protocol.InteractionApproval || r.Payload.Subject.Kind == protocol.SubjectPlan {
		return Verdict{Decision: Ask}
	}
	places := &places{workspace: r.Workspace, located: r.Located}
	verdict := r.judgeSubject(places)
	// A denial needs no look at the pod.
	if r.Located == nil && verdict.Decision != Deny && len(places.asked) > 0 {
		return Verdict{Locate: places.toLocate()}
	}
	// Without this decision, the bridge could only be told to stop asking for the rest of its session.
	if !slices.Contains(r.Payload.AvailableDecisions, protocol.DecisionAllowOnce) {
		verdict.Grants = nil
		forSession := slices.Contains(r.Payload.AvailableDecisions, protocol.DecisionAllowForSession)
		if verdict.Decision == Allow && (!forSession || r.Mode != protocol.PermissionFull || r.Rules.Restrict()) {
			return Verdict{Decision: Ask}
		}
	}
	return verdict
}

func (r *Request) judgeSubject(places *places) Verdict {
	switch subject := r.Payload.Subject; subject.Kind {
	case protocol.SubjectCommand:
		return r.judgeCommand(places)
	case protocol.SubjectFileChange:
		return r.judgeChange(places)
	case protocol.SubjectToolUse:
		return r.judgeTool(subject.Tool)
	}
	return r.byMode(protocol.PermissionFull, Verdict{Decision: Ask})
}

// modeReaches reports whether the mode is at least the given one, and is Bobbin's to apply.
func (r *Request) modeReaches(mode string) bool {
	return r.EnforcedBy != protocol.EnforcedByProvider && slices.Index(modesByPrivilege, r.Mode) >= slices.Index(modesByPrivilege, mode)
}

// byMode allows a request if the mode reaches the one that it needs.
func (r *Request) byMode(needed string, otherwise Verdict) Verdict {
	if r.modeReaches(needed) {
		return Verdict{Decision: Allow, Why: "allowed by the mode " + r.Mode}
	}
	return otherwise
}

func (r *Request) judgeTool(name string) Verdict {
	if rule := r.Rules.ForTool(name); rule != nil {
		return byRule(rule, "the tool "+name)
	}
	// A bridge asks in this way about a change whose files it cannot name.
	if name == protocol.ItemFileChange {
		return r.judgeUnnamedChange()
	}
	return r.byMode(protocol.PermissionAuto, r.byGrants([]Grant{{Tool: name}}, ""))
}

func (r *Request) judgeUnnamedChange() Verdict {
	if r.Rules.restrictPaths() {
		return Verdict{Decision: Ask, Why: "the Provider has rules on paths, and this change does not name its files"}
	}
	return r.byMode(protocol.PermissionAuto, Verdict{Decision: Ask})
}

func (r *Request) judgeChange(places *places) Verdict {
	if len(r.Changes) == 0 {
		return r.judgeUnnamedChange()
	}
	if verdict, restricted := r.restrictWrites(places, r.Changes); restricted {
		return verdict
	}
	if r.modeReaches(protocol.PermissionAuto) {
		return r.byMode(protocol.PermissionAuto, Verdict{})
	}
	var allowedBy *Rule
	var missing []Grant
	for _, file := range r.Changes {
		place := places.find(file)
		if rule := r.Rules.ForPath(place.name()); rule != nil && place.known && !place.inGit {
			allowedBy = rule
		} else if !place.ordinary() || !r.modeReaches(protocol.PermissionAcceptEdits) {
			missing = append(missing, Grant{Path: place.real})
		}
	}
	switch {
	case len(missing) > 0:
		return r.byGrants(missing, "")
	case allowedBy != nil:
		return byRule(allowedBy, "the change")
	}
	return r.byMode(protocol.PermissionAcceptEdits, Verdict{Decision: Ask})
}

// restrictWrites applies the rules that ask or deny, to each file's name as it is given and to where that leads.
func (r *Request) restrictWrites(places *places, files []string) (verdict Verdict, restricted bool) {
	if !r.Rules.restrictPaths() {
		return verdict, false
	}
	for _, file := range files {
		place := places.find(file)
		if !place.known && !restricted {
			verdict = Verdict{Decision: Ask, Why: "the Provider has rules on paths, and the pod could not say where " + file + " leads"}
			restricted = true
		}
		for _, name := range []string{places.spelled(file), place.name(), place.real} {
			switch rule := r.Rules.ForPath(name); {
			case rule == nil || rule.Decision == Allow:
			case rule.Decision == Deny:
				return byRule(rule, "changing "+name), true
			default:
				verdict = byRule(rule, "changing "+name)
				restricted = true
			}
		}
	}
	return verdict, restricted
}
