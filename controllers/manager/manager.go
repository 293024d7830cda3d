// Package manager wires the store, the controllers and the servers into one process.
package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"bobbin.dev/bobbin/controllers/certs"
	"bobbin.dev/bobbin/store"
)

// parts are what the controllers and servers share.
type parts struct {
	Options
	mgr    ctrl.Manager
	store  *store.Store
	keeper *certs.Keeper
	engine
}

// Run serves until the context ends.
func Run(ctx context.Context, config *rest.Config, o Options) (err error) {
	if o.Image == "" || o.PodURL == "" {
		return errors.New("--image and --pod-url are required")
	}
	p := &parts{Options: o}
	p.mgr, err = connect(config, o)
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	p.store, err = openStore(ctx, o.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.store.Close()) }()
	p.engine = newEngine(p.store, clock.RealClock{})
	defer p.fleet.Stop()
	p.keeper = &certs.Keeper{Client: p.mgr.GetClient(), Namespace: o.Namespace}
	if err := p.keeper.Refresh(ctx, time.Now()); err != nil {
		return fmt.Errorf("loading the certificates: %w", err)
	}
	if err := errors.Join(p.mgr.Add(p.keeper), p.addControllers(ctx), p.addTimeline(ctx), p.addProbes()); err != nil {
		return fmt.Errorf("setting the controllers up: %w", err)
	}
	return p.mgr.Start(ctx)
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
