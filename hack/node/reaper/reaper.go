// Package reaper gives a process tree the lifetime of a container, without namespaces or cgroups.
//
// A tree runs under a copy of the calling program, which this package's init turns into a
// subreaper. That copy kills whatever is left when the main process exits or the caller dies. The
// package imports only small standard packages, so that its init runs before any costly one.
package reaper

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

const (
	self       = "/proc/self/exe"
	reaperName = "bobbin-reaper"
	tiedSuffix = ".tied"

	prSetChildSubreaper = 36
)

func init() {
	if os.Args[0] == reaperName {
		syscall.Exit(reap(os.Args[1], os.Args[2:]))
	}
	if program, tied := strings.CutSuffix(os.Args[0], tiedSuffix); tied {
		runtime.LockOSThread()
		_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0)
		panic(syscall.Exec(program, append([]string{program}, os.Args[1:]...), os.Environ()))
	}
}

// Tie is for programs that a library starts. It makes the links link and link.tied, and returns the
// second: running that runs program, which is killed when its parent dies.
func Tie(program, link string) (string, error) {
	if err := os.Symlink(program, link); err != nil {
		return "", err
	}
	return link + tiedSuffix, os.Symlink(self, link+tiedSuffix)
}

// reap runs a program and returns its exit code once no descendant is left. It reports the
// program's pid, or why it could not start, on descriptor 3. The end of stdin is the order to kill.
func reap(program string, args []string) int {
	syscall.CloseOnExec(3)
	report := os.NewFile(3, "report")
	main, err := startMain(program, args)
	if err != nil {
		_, _ = report.WriteString(err.Error())
		return 128
	}
	_, _ = report.WriteString(strconv.Itoa(main.Pid))
	report.Close()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = main.Kill()
	}()

	code := -1
	for {
		// Once the main process is gone, each round kills the orphans of the round before.
		flags := 0
		if code >= 0 {
			flags = syscall.WNOHANG
		}
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, flags, nil)
		switch {
		case err == syscall.ECHILD: //nolint:errorlint // Wait4 returns a bare Errno.
			return code
		case pid == 0:
			killChildren()
			_, _ = syscall.Wait4(-1, nil, 0, nil)
		case pid == main.Pid && status.Signaled():
			code = 128 + int(status.Signal())
		case pid == main.Pid:
			code = status.ExitStatus()
		}
	}
}

func startMain(program string, args []string) (*os.Process, error) {
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); errno != 0 {
		return nil, errno
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	return os.StartProcess(program, args, &os.ProcAttr{
		Files: []*os.File{null, os.Stdout, os.Stderr},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
}

// killChildren cannot hit a stranger: a child's pid is not reused until this process waits for it.
func killChildren() {
	me := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The state and the parent follow the command name, which may itself hold ")".
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == me {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
