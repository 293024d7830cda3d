// Package policy decides whether a request is allowed or needs a person. It does no I/O.
package policy

import (
	"slices"

	"bobbin.dev/bobbin/protocol"
)

// Verdict is what a permission mode says of a request.
type Verdict int

// The verdicts. AllowInsideWorkspace holds only once the pod has found that every path is there.
const (
	Ask Verdict = iota
	Allow
	AllowInsideWorkspace
)

// Judge applies the permission mode, once: here, unless the bridge says that it has applied it already.
func Judge(mode, enforcedBy string, payload protocol.InteractionPayload) Verdict {
	if payload.Kind != protocol.InteractionApproval || enforcedBy == protocol.EnforcedByProvider {
		return Ask
	}
	subject := payload.Subject.Kind
	// Allowing for the session would grant more than this one request, which only "full" covers.
	once := slices.Contains(payload.AvailableDecisions, protocol.DecisionAllowOnce)
	switch {
	case subject == protocol.SubjectPlan:
		return Ask
	case mode == protocol.PermissionFull && (once || slices.Contains(payload.AvailableDecisions, protocol.DecisionAllowForSession)):
		return Allow
	case !once:
		return Ask
	case mode == protocol.PermissionAuto && (subject == protocol.SubjectCommand || subject == protocol.SubjectFileChange || subject == protocol.SubjectToolUse):
		return Allow
	case mode == protocol.PermissionAcceptEdits && subject == protocol.SubjectFileChange:
		return AllowInsideWorkspace
	}
	return Ask
}

var modesByPrivilege = []string{protocol.PermissionAcceptEdits, protocol.PermissionAuto, protocol.PermissionFull}

// EffectiveMode gives the highest offered mode that is above neither the wanted one nor the ceiling,
// or "" if there is none. An empty list offers all.
func EffectiveMode(wanted, ceiling string, offered []string) string {
	for i := min(slices.Index(modesByPrivilege, wanted), slices.Index(modesByPrivilege, ceiling)); i >= 0; i-- {
		if len(offered) == 0 || slices.Contains(offered, modesByPrivilege[i]) {
			return modesByPrivilege[i]
		}
	}
	return ""
}
