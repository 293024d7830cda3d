package sidecar

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"bobbin.dev/bobbin/bridgepod/proxy"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/bridgepod/uplink"
)

// transfers relays copies of a volume between the shim and the manager. Each task gets a random
// address that works once, so the bridge container has no other use of the pod's token.
type transfers struct {
	manager uplink.Transport
	base    string
	// grants maps "METHOD /path" to a transfer's id.
	grants sync.Map
}

func startTransfers(ctx context.Context, manager uplink.Transport) (t *transfers, err error) {
	t = &transfers{manager: manager}
	t.base, err = proxy.ServeLoopback(ctx, t)
	return t, err
}

// grant returns the address for a task's transfer, if it has one.
func (t *transfers) grant(task *stream.Task) string {
	method, id := http.MethodPut, task.Export
	if task.Prepare != nil {
		method, id = http.MethodGet, task.Prepare.Import
	}
	if id == "" {
		return ""
	}
	path := "/" + rand.Text()
	t.grants.Store(method+" "+path, id)
	return t.base + path
}

func (t *transfers) revokeAll() { t.grants.Clear() }

func (t *transfers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, granted := t.grants.LoadAndDelete(r.Method + " " + r.URL.Path)
	if !granted {
		http.NotFound(w, r)
		return
	}
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	target, err := url.Parse(t.manager.URL(stream.TransferPath + url.PathEscape(id.(string))))
	if err != nil {
		fail(w, r, err)
		return
	}
	relay := httputil.ReverseProxy{
		Transport:    t.manager,
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = target, "" },
		ErrorHandler: fail,
	}
	relay.ServeHTTP(w, r)
}
