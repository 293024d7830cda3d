package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/bridgepod/inspect"
)

const (
	lfsBatch = "/info/lfs/objects/batch"
	// maxBatch bounds a batch request and its answer, which list a hundred objects at a time.
	maxBatch = 8 << 20
)

// lfsPath matches the batch API, and the objects' addresses of Gitea and GitLab.
var lfsPath = regexp.MustCompile(`/(info/lfs|gitlab-lfs)/(objects/batch|objects/[0-9a-f]{64}(/[^/]+)?|verify)$`)

func isLFS(r *http.Request) bool { return lfsPath.MatchString(r.URL.Path) }

// serveLFS forwards Git LFS's requests. proxy is the address at which the caller reaches this server's
// paths. Uploads need secrets to search, which only a push that the manager has authorised gives.
func (b *binding) serveLFS(w http.ResponseWriter, r *http.Request, proxy string, secrets *inspect.Secrets) {
	switch {
	case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, lfsBatch):
		b.serveBatch(w, r, proxy, secrets != nil)
	case r.Method == http.MethodGet:
		b.forwardRead(w, r, proxy)
	case secrets != nil && (r.Method == http.MethodPut || r.Method == http.MethodPost):
		r.Body = &searchedBody{ReadCloser: r.Body, search: secrets.Search()}
		b.forward(w, r, nil)
	default:
		b.refuse(w, http.StatusForbidden, pushRefusal)
	}
}

func (b *binding) serveBatch(w http.ResponseWriter, r *http.Request, proxy string, mayUpload bool) {
	var batch map[string]any
	if err := json.UnmarshalRead(io.LimitReader(r.Body, maxBatch), &batch); err != nil {
		b.refuse(w, http.StatusBadRequest, "the Git LFS request cannot be read")
		return
	}
	if batch["operation"] != "download" && !mayUpload {
		b.refuse(w, http.StatusForbidden, pushRefusal)
		return
	}
	// Only what was checked is sent on, since a server may read "Operation" too.
	checked := map[string]any{"operation": batch["operation"], "objects": batch["objects"], "transfers": []string{"basic"}}
	body, _ := json.Marshal(checked) // It was decoded from JSON.
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.Header.Del("Accept-Encoding")
	b.forward(w, r, func(response *http.Response) error {
		if response.StatusCode != http.StatusOK {
			b.keepRedirect(response, proxy)
			return nil
		}
		return b.rewriteBatch(response, proxy)
	})
}

// lfsAnswer is the part of a batch's answer that Git LFS needs.
type lfsAnswer struct {
	Objects []struct {
		ID      string                `json:"oid"`
		Size    int64                 `json:"size"`
		Actions map[string]*lfsAction `json:"actions,omitempty"`
		Error   any                   `json:"error,omitzero"`
		// Authenticated keeps Git LFS from asking for a password.
		Authenticated bool `json:"authenticated"`
	} `json:"objects"`
}

type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header,omitempty"`
}

// rewriteBatch points the objects' addresses at the proxy. It takes the credential out of their headers,
// where Gitea and GitLab repeat it.
func (b *binding) rewriteBatch(response *http.Response, proxy string) error {
	var answer lfsAnswer
	err := errors.Join(json.UnmarshalRead(io.LimitReader(response.Body, maxBatch), &answer), response.Body.Close())
	if err != nil {
		return fmt.Errorf("reading the Git LFS server's answer: %w", err)
	}
	credential := response.Request.Header.Get("Authorization")
	for i := range answer.Objects {
		answer.Objects[i].Authenticated = true
		for _, action := range answer.Objects[i].Actions {
			if action != nil {
				b.rewriteAction(action, proxy, credential)
			}
		}
	}
	body, err := json.Marshal(answer)
	response.Body = io.NopCloser(bytes.NewReader(body))
	response.ContentLength = int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return err
}

func (b *binding) rewriteAction(action *lfsAction, proxy, credential string) {
	address, err := url.Parse(action.Href)
	proxied := err == nil && b.covers(withoutQuery(address)) && lfsPath.MatchString(address.Path)
	if proxied {
		action.Href = proxy + address.RequestURI()
	}
	for name, value := range action.Header {
		if value == credential || proxied && strings.EqualFold(name, "Authorization") {
			delete(action.Header, name)
		}
	}
}

// searchedBody fails before it gives the read that completes a Secret's value.
type searchedBody struct {
	io.ReadCloser
	search *inspect.Search
}

func (s *searchedBody) Read(buffer []byte) (int, error) {
	n, err := s.ReadCloser.Read(buffer)
	_, _ = s.search.Write(buffer[:n]) // A search cannot fail.
	if len(s.search.Found()) > 0 {
		return 0, errors.New("the file holds a Secret's value")
	}
	return n, err
}
