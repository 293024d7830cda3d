package conformance

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// startApart starts cmd without the user's console, and puts it in a job, which its children join.
func startApart(cmd *exec.Cmd) (killRest func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("making a job for the bridge's processes: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	// This fails for a bridge that has already exited, which the handshake reports.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return func() { _ = errors.Join(windows.TerminateJobObject(job, 1), windows.CloseHandle(job)) }, nil
}
