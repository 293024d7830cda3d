// Package nonroot starts the servers that refuse to run as root.
package nonroot

import (
	"os"
	"syscall"
)

// Attributes are those of a process that gets a signal when its parent dies. Under root it runs in a user
// namespace, where it has another id and can still read the checkout.
func Attributes(onParentDeath syscall.Signal) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Pdeathsig: onParentDeath}
	if os.Geteuid() == 0 {
		mapping := []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
		attributes.Cloneflags = syscall.CLONE_NEWUSER
		attributes.UidMappings = mapping
		attributes.GidMappings = mapping
	}
	return attributes
}
