// Package shim is the first process of the bridge container. It runs the bridge again and again,
// hands its stdio to the sidecar, and does the tasks that need the user's image.
package shim

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/proc"
)

const (
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = 30 * time.Second
	// healthyLife is how long a run must last for the next to follow at once.
	healthyLife = 10 * time.Second
)

// Run serves runs until ctx is done, and never returns nil.
func Run(ctx context.Context, config layout.Shim) error {
	if err := proc.AdoptOrphans(); err != nil {
		return err
	}
	if config.Install {
		if err := preferInstalled(config.Volume); err != nil {
			return err
		}
	}
	known := &knownSecrets{dirs: config.SecretDirs}
	for backoff := time.Duration(0); sleep(ctx, backoff); {
		conn, setup := connect(ctx, config.Socket)
		if conn == nil {
			break
		}
		began := time.Now()
		exit := serveRun(ctx, config, conn, setup, known)
		slog.Info("run ended", "cause", exit.Cause)
		if exit.Requested || time.Since(began) >= healthyLife {
			backoff = 0
		} else {
			backoff = min(max(2*backoff, firstBackoff), lastBackoff)
		}
	}
	// After a clean exit the kubelet calls an evicted pod Succeeded, and drops the eviction's cause.
	return errors.New("the pod is shutting down")
}

// connect waits for the sidecar to take a run. It returns nil when ctx is done.
func connect(ctx context.Context, socket string) (*link.Conn, link.Setup) {
	for attempt := 1; ; attempt++ {
		conn, err := link.Dial(socket)
		if err == nil {
			release := context.AfterFunc(ctx, func() { _ = conn.Close() })
			var first link.Message
			first, err = conn.Receive()
			if release() && err == nil && first.Setup != nil {
				return conn, *first.Setup
			}
			err = errors.Join(err, conn.Close())
		}
		if attempt == 100 {
			slog.Warn("waiting for the sidecar", "cause", err)
		}
		if !sleep(ctx, time.Duration(min(attempt, 50))*time.Millisecond) {
			return nil, link.Setup{}
		}
	}
}

// sleep reports whether ctx outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
