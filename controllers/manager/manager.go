// Package manager wires the store, the controllers and the servers into one process.
package manager

import (
	"context"
	"errors"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	artifactcache "bobbin.dev/bobbin/artifact"
	"bobbin.dev/bobbin/controllers/artifact"
	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/controllers/certs"
	"bobbin.dev/bobbin/controllers/intent"
	"bobbin.dev/bobbin/controllers/peers"
	"bobbin.dev/bobbin/controllers/podserver"
	"bobbin.dev/bobbin/controllers/pool"
	"bobbin.dev/bobbin/controllers/provider"
	"bobbin.dev/bobbin/controllers/provider/podspec"
	"bobbin.dev/bobbin/controllers/thread"
	"bobbin.dev/bobbin/store"
)

// parts are what the controllers and servers share.
type parts struct {
	Options
	mgr    ctrl.Manager
	store  *store.Store
	keeper *certs.Keeper
	engine *assembler.Engine
}

// Run serves until the context ends.
func Run(ctx context.Context, config *rest.Config, o Options) (err error) {
	if o.Image == "" || o.PodURL == "" {
		return errors.New("--image and --pod-url are required")
	}
	p := &parts{Options: o}
	if p.mgr, err = connect(config, o); err != nil {
		return err
	}
	if p.store, err = openStore(ctx, o.DataDir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.store.Close()) }()
	p.engine = &assembler.Engine{Store: p.store, Log: ctrl.Log.WithName("assembler")}
	defer p.engine.Stop()
	p.keeper = &certs.Keeper{Client: p.mgr.GetClient(), Namespace: o.Namespace}
	if err := p.keeper.Refresh(ctx, time.Now()); err != nil {
		return err
	}
	if err := errors.Join(p.mgr.Add(p.keeper), p.addControllers(ctx), p.addTimeline(ctx), p.addProbes()); err != nil {
		return err
	}
	return p.mgr.Start(ctx)
}

func (p *parts) addControllers(ctx context.Context) error {
	cache, err := artifactcache.NewCache(filepath.Join(p.DataDir, "artifacts"))
	if err != nil {
		return err
	}
	address, err := net.ResolveTCPAddr("tcp", p.PodAddress)
	if err != nil {
		return err
	}
	transfers := &podserver.Transfers{Store: p.store}
	client, recorder := p.mgr.GetClient(), p.mgr.GetEventRecorder("bobbin")
	namespaces := intent.NewNamespaces(client)
	threadWaker, providerWaker := &waker{}, &waker{delay: 10 * time.Millisecond}
	pools := &pool.Pools{Engine: p.engine, WakeProvider: providerWaker.wake, WakeThread: threadWaker.wake}
	p.engine.ClaimChanged, p.engine.WakeThread, providerWaker.started = pools.ClaimChanged, threadWaker.wake, pools.WakeAll
	bus := peers.New(p.store, ctrl.Log.WithName("peers"))
	p.engine.Join(bus)
	pools.Join(bus)

	status := thread.NewStatusWriter(&thread.StatusWriter{
		Client: client, Recorder: recorder, Pools: pools, Transcript: p.Transcript, Replicas: bus.Replicas,
	})
	pools.TroubleChanged = status.Refresh
	artifacts := &artifact.Reconciler{Client: client, Recorder: recorder, Cache: cache, Store: p.store}
	providers := &provider.Reconciler{
		Client: client, Recorder: recorder, Pools: pools, Namespaces: namespaces, Wakes: providerWaker,
		Manager: podspec.Manager{Image: p.Image, URL: p.PodURL, Namespace: p.Namespace, Port: int32(address.Port), Roots: p.keeper.Bundle},
	}
	threads := &thread.Reconciler{
		Client: client, Store: p.store, Engine: p.engine, Pools: pools, Status: status, Transfers: transfers, Namespaces: namespaces, Wakes: threadWaker,
		Leading: p.leading, Uncached: p.mgr.GetAPIReader(),
	}
	pods := &podserver.Server{Client: client, Engine: p.engine, Transfers: transfers, Log: ctrl.Log.WithName("pods")}
	return errors.Join(
		p.mgr.Add(bus),
		artifacts.SetupWithManager(p.mgr), providers.SetupWithManager(p.mgr), threads.SetupWithManager(ctx, p.mgr), p.mgr.Add(status),
		p.mgr.Add(tlsServer{address: p.PodAddress, config: p.keeper.TLSConfig(), handler: pods.Handler(), everyReplica: p.store.Shared()}),
		p.mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			<-p.mgr.Elected()
			return threads.WakeAll(ctx)
		})),
		p.mgr.Add(every(time.Second, "adopt the claims of replicas that are gone", p.engine.AdoptOrphans)),
		p.mgr.Add(every(time.Second, "compare the Threads with a store that was away", bus.AfterReconnect(func(ctx context.Context) error {
			if err := pools.Reload(ctx); err != nil {
				return err
			}
			return threads.WakeAll(ctx)
		}))),
		p.mgr.Add(every(time.Hour, "prune the artifact cache", artifacts.Prune)),
		p.mgr.Add(every(time.Minute, "apply retention", func(ctx context.Context) error {
			return errors.Join(p.store.Expire(ctx, p.Retention, time.Now()), threads.ExpireTransfers(ctx))
		})),
	)
}

func (p *parts) leading() bool {
	select {
	case <-p.mgr.Elected():
		return true
	default:
		return !p.LeaderElect || !p.store.Shared()
	}
}

func (p *parts) addProbes() error {
	synced := func(r *http.Request) error {
		if !p.mgr.GetCache().WaitForCacheSync(r.Context()) {
			return errors.New("the caches have not synced")
		}
		return nil
	}
	return errors.Join(p.mgr.AddHealthzCheck("ping", healthz.Ping), p.mgr.AddReadyzCheck("caches", synced))
}
