package policy

import (
	"slices"

	"bobbin.dev/bobbin/protocol"
)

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

// LowestMode gives the offered mode in which a bridge asks the most. An empty list offers all.
func LowestMode(offered []string) string {
	for _, mode := range modesByPrivilege {
		if len(offered) == 0 || slices.Contains(offered, mode) {
			return mode
		}
	}
	return ""
}
