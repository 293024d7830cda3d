package session

import (
	"slices"

	"bobbin.dev/bobbin/protocol"
)

// verdict is what a permission mode says of a request.
type verdict int

const (
	needsPerson verdict = iota
	allowed
	allowedInsideWorkspace
)

// judge applies the permission mode, once: here, unless the bridge says that it has applied it already.
func judge(mode, enforcedBy string, payload protocol.InteractionPayload) verdict {
	if payload.Kind != protocol.InteractionApproval || enforcedBy == protocol.EnforcedByProvider {
		return needsPerson
	}
	subject := payload.Subject.Kind
	// Allowing for the session would grant more than this one request, which only "full" covers.
	once := slices.Contains(payload.AvailableDecisions, protocol.DecisionAllowOnce)
	switch {
	case subject == protocol.SubjectPlan:
		return needsPerson
	case mode == protocol.PermissionFull && (once || slices.Contains(payload.AvailableDecisions, protocol.DecisionAllowForSession)):
		return allowed
	case !once:
		return needsPerson
	case mode == protocol.PermissionAuto && (subject == protocol.SubjectCommand || subject == protocol.SubjectFileChange || subject == protocol.SubjectToolUse):
		return allowed
	case mode == protocol.PermissionAcceptEdits && subject == protocol.SubjectFileChange:
		return allowedInsideWorkspace
	}
	return needsPerson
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
