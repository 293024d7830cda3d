package artifact

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 10

var errTooManyRedirects = fmt.Errorf("more than %d redirects", maxRedirects)

// Source is a place that may hold an artifact's file. Each constructor takes a
// scope, such as a namespace: what a source has proved counts only within it.
type Source struct {
	key string
	// name identifies the source in errors and logs, and holds no credential.
	name string
	// offer passes files to try until it accepts one or returns an error.
	offer func(ctx context.Context, rt http.RoundTripper, digest string, try tryFunc) error
}

// tryFunc reads one candidate. A *MismatchError asks for the next.
type tryFunc func(file io.Reader) error

func sourceKey(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// Bytes is a file already in memory, such as a ConfigMap's entry.
func Bytes(scope string, file []byte) Source {
	return Source{
		key: sourceKey("bytes", scope, Digest(file)),
		offer: func(_ context.Context, _ http.RoundTripper, _ string, try tryFunc) error {
			return try(bytes.NewReader(file))
		},
	}
}

// HTTP returns the Source of a file at an http or https URL.
func HTTP(scope, rawURL string) Source {
	source := Source{key: sourceKey("http", scope, rawURL)}
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return source.failing(errors.New("the URL must be http://HOST/PATH or https://HOST/PATH"))
	}
	source.name = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	source.offer = func(ctx context.Context, rt http.RoundTripper, _ string, try tryFunc) error {
		client := http.Client{Transport: rt, CheckRedirect: checkRedirect}
		resp, err := client.Do((&http.Request{Method: http.MethodGet, URL: u, Header: http.Header{}}).WithContext(ctx))
		if err != nil {
			return scrub(err)
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return &StatusError{resp.StatusCode}
		}
		if resp.ContentLength > MaxBytes {
			return ErrTooLarge
		}
		return try(scrubbedReader{resp.Body})
	}
	return source
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errTooManyRedirects
	}
	req.Header.Del("Referer") // it would pass a signed query on
	return nil
}

func (s Source) failing(why error) Source {
	s.offer = func(context.Context, http.RoundTripper, string, tryFunc) error {
		return fmt.Errorf("%w: %w", ErrInvalid, why)
	}
	return s
}
