package manager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// A waker lets any goroutine ask a controller for a reconcile, without blocking.
type waker struct {
	// delay gathers a burst of requests into one.
	delay time.Duration
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[ctrl.Request]]
	// started is called once requests can be taken.
	started func(context.Context) error
}

// Start implements source.Source.
func (w *waker) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	w.queue.Store(&queue)
	if w.started != nil {
		return w.started(ctx)
	}
	return nil
}

// wake does nothing before the controller starts, since that reconciles everything.
func (w *waker) wake(key types.NamespacedName) {
	if queue := w.queue.Load(); queue != nil {
		(*queue).AddAfter(ctrl.Request{NamespacedName: key}, w.delay)
	}
}

// longestExchange frees the handler of a client that has stopped reading or writing. It is longer than a
// pod spends on a transfer. A pod's stream is exempt, since taking over a connection clears its deadlines.
const longestExchange = 35 * time.Minute

// tlsServer serves streams that last, so a shutdown cuts them at once. Their clients resume.
type tlsServer struct {
	address string
	config  *tls.Config
	handler http.Handler
	// everyReplica is false for a server that only the leader runs.
	everyReplica bool
}

func (s tlsServer) NeedLeaderElection() bool { return !s.everyReplica }

func (s tlsServer) Start(ctx context.Context) error {
	server := &http.Server{
		Addr: s.address, Handler: s.handler, TLSConfig: s.config, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ReadTimeout: longestExchange, WriteTimeout: longestExchange,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.ListenAndServeTLS("", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving TLS: %w", err)
	}
	return nil
}

// every runs a chore on the leader, and logs its failures.
func every(interval time.Duration, what string, chore func(context.Context) error) manager.Runnable {
	return manager.RunnableFunc(func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := chore(ctx); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Could not "+what)
			}
		}, interval)
		return nil
	})
}
