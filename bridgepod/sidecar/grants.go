package sidecar

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/proxy"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/bridgepod/uplink"
)

// grants lets the shim do what a task from the manager needs, and nothing else: move a snapshot or a copy
// of a volume, or push. Each such task gets a random address, which works until its result. So the bridge
// container has no other use of the pod's token, or of the right to push.
type grants struct {
	manager uplink.Transport
	pusher  *proxy.Pusher
	base    string
	// handlers maps the random part of an address to what it serves, and keys maps a task's id to that part.
	handlers, keys sync.Map
}

func startGrants(ctx context.Context, manager uplink.Transport, pusher *proxy.Pusher) (g *grants, err error) {
	g = &grants{manager: manager, pusher: pusher}
	g.base, err = proxy.ServeLoopback(ctx, g)
	return g, err
}

// grant returns a task's address, if it needs one.
func (g *grants) grant(task *stream.Task) string {
	key := rand.Text()
	address := g.base + "/" + key
	var handler http.Handler
	if task.Publish != nil {
		handler = g.pusher.Handler(*task.Publish, address)
	} else if paths := managerPaths(task); len(paths) > 0 {
		handler = g.relay(paths)
	} else {
		return ""
	}
	g.handlers.Store(key, http.StripPrefix("/"+key, handler))
	g.keys.Store(task.ID, key)
	return address
}

// managerPaths maps each "METHOD /path" that a task may use to a path of the manager's.
func managerPaths(task *stream.Task) map[string]string {
	paths := map[string]string{}
	allow := func(method, path, prefix, name string) {
		if name != "" {
			paths[method+" "+path] = prefix + url.PathEscape(name)
		}
	}
	snapshots := stream.SnapshotPath + url.PathEscape(task.Thread) + "/"
	switch {
	case task.Prepare != nil:
		allow(http.MethodGet, link.GrantTransfer, stream.TransferPath, task.Prepare.Import)
		allow(http.MethodGet, link.GrantSnapshot, snapshots, task.Prepare.Snapshot)
		if task.Prepare.Kept {
			allow(http.MethodGet, link.GrantKept, snapshots, stream.KeptName)
		}
	case task.Finish != nil:
		allow(http.MethodPut, link.GrantSnapshot, snapshots, task.Finish.Snapshot)
	case task.Keep != nil:
		allow(http.MethodPut, link.GrantKept, snapshots, stream.KeptName)
	default:
		allow(http.MethodPut, link.GrantTransfer, stream.TransferPath, task.Export)
	}
	return paths
}

func (g *grants) revoke(task string) {
	if key, granted := g.keys.LoadAndDelete(task); granted {
		g.handlers.Delete(key)
	}
}

func (g *grants) revokeAll() {
	g.keys.Clear()
	g.handlers.Clear()
}

func (g *grants) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	handler, granted := g.handlers.Load(key)
	if !granted {
		http.NotFound(w, r)
		return
	}
	handler.(http.Handler).ServeHTTP(w, r)
}

func (g *grants) relay(paths map[string]string) http.HandlerFunc {
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		path, granted := paths[r.Method+" "+r.URL.Path]
		if !granted {
			http.NotFound(w, r)
			return
		}
		target, err := url.Parse(g.manager.URL(path))
		if err != nil {
			fail(w, r, err)
			return
		}
		relay := httputil.ReverseProxy{
			Transport: g.manager,
			Rewrite: func(r *httputil.ProxyRequest) {
				r.Out.URL = target
				r.Out.Host = ""
			},
			ErrorHandler: fail,
		}
		relay.ServeHTTP(w, r)
	}
}

// learnSettings believes the bridge container only of values that are made of plain words.
func (s *sidecar) learnSettings(values []string) {
	for _, value := range values {
		if len(mask.Secrets("name", value)) == 0 {
			s.settings.Store(value, true)
		}
	}
}

// guardedValues gives those that no push may hold.
func (s *sidecar) guardedValues() []string {
	return slices.DeleteFunc(slices.Clone(s.secrets.Values()), func(value string) bool {
		_, plain := s.settings.Load(value)
		return plain
	})
}
