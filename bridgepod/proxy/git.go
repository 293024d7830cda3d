package proxy

import (
	"net/http"
	"net/url"
	"strings"

	"bobbin.dev/bobbin/bridgepod/giturl"
)

// pushRefusal is read by an agent, in the output of its own git push.
const pushRefusal = "do not push. Bobbin pushes for you: when your turn ends, it commits what is left and pushes " +
	"your work to the thread's branch, if the thread has one. Leave your work in the workspace"

// serveGit forwards only the requests that read a repository. A push goes through a Pusher.
func (b *binding) serveGit(w http.ResponseWriter, r *http.Request) {
	path, query := r.URL.Path, r.URL.RawQuery
	discovery := r.Method == http.MethodGet && strings.HasSuffix(path, "/info/refs") &&
		(query == "service=git-upload-pack" || query == "service=git-receive-pack")
	inside := b.covers(b.origin() + r.URL.EscapedPath())
	switch {
	case strings.ContainsAny(path, ";?#"):
		b.refuse(w, http.StatusBadRequest, "the path is not that of a repository")
	case !inside && (discovery || strings.HasSuffix(path, lfsBatch)):
		// Git matches a prefix as text, so "team" also brings "team-two" here. That goes direct.
		http.Redirect(w, r, b.origin()+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	case !inside:
		b.refuse(w, http.StatusForbidden, "the path is outside "+b.target.String())
	case strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack"):
		b.refuse(w, http.StatusForbidden, pushRefusal)
	case discovery, r.Method == http.MethodPost && query == "" && strings.HasSuffix(path, "/git-upload-pack"):
		b.forwardRead(w, r, "http://"+r.Host)
	case isLFS(r):
		b.serveLFS(w, r, "http://"+r.Host, nil)
	default:
		b.refuse(w, http.StatusForbidden, "only git's clone and fetch under "+b.target.String()+" are forwarded")
	}
}

func (b *binding) covers(address string) bool { return giturl.Under(address, b.target.String()) }

func (b *binding) forwardRead(w http.ResponseWriter, r *http.Request, proxy string) {
	b.forward(w, r, func(response *http.Response) error {
		b.keepRedirect(response, proxy)
		return nil
	})
}

// keepRedirect sends git back to the proxy when the server redirects it to a URL that the credential
// covers, as to a repository's name with ".git".
func (b *binding) keepRedirect(response *http.Response, proxy string) {
	if location, err := response.Location(); err == nil && b.covers(withoutQuery(location)) {
		response.Header.Set("Location", proxy+location.RequestURI())
	}
}

func withoutQuery(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}
