package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"bobbin.dev/bobbin/hack/checkout"
	"bobbin.dev/bobbin/hack/devcluster"
	"bobbin.dev/bobbin/hack/postgres"
)

// Replicated is a cluster whose managers are reached as through a Service.
type Replicated struct {
	*Cluster
	Managers []*devcluster.Manager
	// Pods and API balance the connections of bridge pods and of the timeline's readers.
	Pods, API *Balancer
	// Postgres is nil if the store is SQLite.
	Postgres *postgres.Server
}

// NewReplicated starts one manager on SQLite if replicas is zero, and else that many on PostgreSQL, with
// leader election. The caller stops it.
func NewReplicated(ctx context.Context, replicas int) (r *Replicated, err error) {
	r = &Replicated{}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Stop())
		}
	}()
	var podsErr, apiErr error
	r.Pods, podsErr = newBalancer()
	r.API, apiErr = newBalancer()
	root, err := checkout.Root()
	err = errors.Join(err, podsErr, apiErr)
	if err != nil {
		return r, err
	}
	options := devcluster.Options{ManagerArgs: []string{"--pod-url", r.Pods.URL(), "--api-url", r.API.URL()}}
	dsn := ""
	if replicas > 0 {
		r.Postgres, err = postgres.New(ctx, root)
		if err != nil {
			return r, err
		}
		dsn, err = r.Postgres.NewDatabase(ctx)
		if err != nil {
			return r, err
		}
		options.ManagerEnv = []string{"BOBBIN_POSTGRES_DSN=" + dsn}
		options.ManagerArgs = append(options.ManagerArgs, "--leader-elect=true", "--leader-lease-duration=6s")
	}
	r.Cluster, err = New(ctx, options)
	if err != nil {
		return r, err
	}
	r.DSN = dsn
	r.Managers = []*devcluster.Manager{r.Manager}
	for i := 2; i <= replicas; i++ {
		manager, err := r.AddManager(ctx, fmt.Sprint("manager", i))
		if err != nil {
			return r, err
		}
		r.Managers = append(r.Managers, manager)
	}
	for _, manager := range r.Managers {
		r.Pods.add(manager.PodURL)
		r.API.add(manager.APIURL)
	}
	return r, nil
}

// Stop ends everything that was started.
func (r *Replicated) Stop() (err error) {
	if r.Cluster != nil {
		err = r.Cluster.Stop()
	}
	if r.Postgres != nil {
		err = errors.Join(err, r.Postgres.Remove())
	}
	for _, balancer := range []*Balancer{r.Pods, r.API} {
		if balancer != nil {
			err = errors.Join(err, balancer.listener.Close())
			balancer.Cut()
		}
	}
	return err
}

// Balancer hands TCP connections to its backends in turn, and passes over one that is down.
type Balancer struct {
	listener net.Listener

	mu       sync.Mutex
	backends []string
	turn     int
	open     map[net.Conn]string
}

func newBalancer() (*Balancer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &Balancer{listener: listener, open: map[net.Conn]string{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go b.carry(conn)
		}
	}()
	return b, nil
}

// URL returns the address that the balancer listens on.
func (b *Balancer) URL() string { return "https://" + b.listener.Addr().String() }

func (b *Balancer) add(url string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.backends = append(b.backends, strings.TrimPrefix(url, "https://"))
}

func (b *Balancer) dial(front net.Conn) net.Conn {
	b.mu.Lock()
	defer b.mu.Unlock()
	for range b.backends {
		b.turn++
		address := b.backends[b.turn%len(b.backends)]
		if back, err := net.Dial("tcp", address); err == nil {
			b.open[front] = "https://" + address
			return back
		}
	}
	return nil
}

func (b *Balancer) carry(front net.Conn) {
	defer front.Close()
	back := b.dial(front)
	if back == nil {
		return
	}
	go func() {
		_, _ = io.Copy(back, front)
		back.Close()
	}()
	_, _ = io.Copy(front, back)
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.open, front)
}

// Cut closes every open connection.
func (b *Balancer) Cut() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for conn := range b.open {
		conn.Close()
	}
}

// Spread counts the open connections by their backend's URL.
func (b *Balancer) Spread() map[string]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	counts := map[string]int{}
	for _, backend := range b.open {
		counts[backend]++
	}
	return counts
}
