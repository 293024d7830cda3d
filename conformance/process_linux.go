package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// startApart starts cmd in a session of its own, where it has no terminal to open. As a subreaper,
// this process inherits whatever the bridge leaves behind, daemons too.
func startApart(cmd *exec.Cmd) (killRest func(), err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("adopting the bridge's orphans: %w", err)
	}
	before := childrenApart()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return func() {
		_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL) // The group is usually empty.
		// Each death hands over the next generation.
		for killed := true; killed; {
			killed = false
			for pid := range childrenApart() {
				if !before[pid] && unix.Kill(pid, unix.SIGKILL) == nil {
					_, _ = unix.Wait4(pid, nil, 0, nil) // The next round sees it if this fails.
					killed = true
				}
			}
		}
	}, cmd.Start()
}

// childrenApart are this process's children in other sessions.
func childrenApart() map[int]bool {
	session, _ := unix.Getsid(0) // It cannot fail for the caller.
	all, _ := procfs.AllProcs()  // Without /proc, the process group has to do.
	children := map[int]bool{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && stat.PPID == os.Getpid() && stat.Session != session {
			children[stat.PID] = true
		}
	}
	return children
}
