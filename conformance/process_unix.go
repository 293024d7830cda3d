//go:build unix && !linux

package conformance

import (
	"os/exec"
	"syscall"
)

// startApart starts cmd in a session of its own, where it has no terminal to open.
func startApart(cmd *exec.Cmd) (killRest func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The group is usually empty.
	}, cmd.Start()
}
