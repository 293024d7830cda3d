package shim

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/proc"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/bridgepod/workspace"
	"bobbin.dev/bobbin/bridges/nodehost"
)

const (
	// stopGrace is the time between SIGTERM and SIGKILL, and crashGrace the same when the run is
	// already lost and its turns wait to be told so.
	stopGrace  = 5 * time.Second
	crashGrace = time.Second
	// stdoutPipeSize is the most that an unprivileged process may ask for by default.
	stdoutPipeSize = 1 << 20
)

var (
	errStopRequested = errors.New("the bridge was stopped on request")
	errSidecarLost   = errors.New("the bridge was stopped because the sidecar went away")
)

// serveRun runs the bridge once, leaves no process behind, and reports how it ended.
func serveRun(ctx context.Context, config layout.Shim, conn *link.Conn, setup link.Setup, known *knownSecrets) stream.RunExited {
	defer conn.Close()
	exit, err := runBridge(ctx, config, conn, setup, known)
	if err != nil {
		exit.Cause = "the bridge could not start: " + err.Error()
	}
	_ = conn.Send(link.Message{Exit: &exit})
	return exit
}

func runBridge(ctx context.Context, config layout.Shim, conn *link.Conn, setup link.Setup, known *knownSecrets) (exit stream.RunExited, err error) {
	stdio, err := handOverPipes(conn)
	if err != nil {
		return exit, err
	}
	defer stdio.Close()
	secrets := newSecretReporter(conn, known, config.Volume)
	if err := secrets.report(); err != nil {
		return exit, err
	}
	place, err := preparePlace(config, setup)
	if err != nil {
		return exit, err
	}
	defer func() { _ = workspace.RemoveAll(place.runDir) }()
	oomKillsBefore := oomKills()
	bridge, err := bridgeProgram(config).start(nodehost.Command, place, stdio)
	if err != nil {
		return exit, err
	}
	stdio.Close()

	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	// A bridge answers SIGTERM by interrupting its turns, which must not look like anyone's wish.
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(crashGrace, func() { stop(errStopRequested) })
		_ = conn.Send(link.Message{Terminating: true})
	})()
	tasks := newTasks(running, config, place, setup, conn, known)
	tasks.secrets = secrets
	go followSidecar(conn, tasks, stop)
	go secrets.followRotations(running)
	exited := make(chan struct{})
	go func() {
		_ = proc.Wait(bridge) // The status is in ProcessState.
		close(exited)
	}()

	var deadline time.Time
	select {
	case <-exited:
		stop(nil)
		deadline = time.Now().Add(crashGrace)
		exit.Cause = describeExit(bridge.ProcessState, oomKills() > oomKillsBefore)
	case <-running.Done():
		cause, grace := context.Cause(running), stopGrace
		if errors.Is(cause, errSidecarLost) {
			grace = crashGrace
		}
		deadline = time.Now().Add(grace)
		exit.Cause = cause.Error()
		exit.Requested = errors.Is(cause, errStopRequested)
		askToStop(bridge, exited, grace)
	}
	tasks.close()
	proc.EndAll(deadline)
	if ctx.Err() != nil {
		exit = stream.RunExited{Cause: "the bridge was stopped because its pod is shutting down", Terminated: true}
	}
	return exit, nil
}

// askToStop signals the bridge alone, so that it can wind down its own children.
func askToStop(bridge *exec.Cmd, exited <-chan struct{}, grace time.Duration) {
	_ = bridge.Process.Signal(syscall.SIGTERM)
	select {
	case <-exited:
	case <-time.After(grace):
	}
}

// handOverPipes gives the sidecar its ends of the bridge's stdio, and returns the bridge's.
func handOverPipes(conn *link.Conn) (link.Stdio, error) {
	bridge, sidecar, err := link.Pipes()
	if err != nil {
		return bridge, err
	}
	defer sidecar.Close()
	// A smaller pipe is only slower.
	_, _ = unix.FcntlInt(sidecar.Out.Fd(), unix.F_SETPIPE_SZ, stdoutPipeSize)
	err = conn.SendStdio(sidecar)
	if err != nil {
		bridge.Close()
	}
	return bridge, err
}

func followSidecar(conn *link.Conn, tasks *tasks, stop context.CancelCauseFunc) {
	for {
		message, err := conn.Receive()
		switch {
		case err != nil:
			stop(errSidecarLost)
			return
		case message.Sealed != nil:
			tasks.secrets.keep(message.Sealed)
		case message.Stop:
			stop(errStopRequested)
		case message.Task != nil:
			tasks.start(*message.Task, message.GrantURL)
		}
	}
}
