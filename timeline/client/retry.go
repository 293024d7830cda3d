package client

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// patience is how long a read that is no follow waits for an API that is down.
	patience = 5 * time.Second
	// quiet is how long retries go on before Client.Waiting is told of them.
	quiet = 2 * time.Second
)

// final marks an error that another attempt would not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

func passes(err error) bool {
	if _, ok := errors.AsType[final](err); ok {
		return false
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false
	}
	status := Status(err)
	return status == 0 || status >= http.StatusInternalServerError ||
		status == http.StatusUnauthorized || status == http.StatusTooEarly || status == http.StatusTooManyRequests
}

// retry repeats attempt until it succeeds. An attempt that fails after some progress starts a new wait.
func (c *Client) retry(ctx context.Context, forever bool, attempt func() (progress bool, err error)) error {
	fresh := wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.2, Steps: 100, Cap: time.Second}
	backoff := fresh
	since := time.Now()
	told := false
	for {
		progress, err := attempt()
		if progress {
			backoff = fresh
			since = time.Now()
			told = false
		}
		switch waited := time.Since(since); {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case forever && waited < patience && errors.Is(err, ErrNoReader):
			// The Provider may have been applied a moment ago.
		case err == nil, !passes(err), waited > patience && (!forever || Status(err) == http.StatusUnauthorized):
			return err
		case waited > quiet && !told && c.Waiting != nil:
			c.Waiting(err)
			told = true
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(backoff.Step()):
		}
	}
}
