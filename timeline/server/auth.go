package server

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/timeline/api"
)

const (
	reviewLife = 10 * time.Second
	// reviewPatience bounds the calls to the API server that identify a reader.
	reviewPatience = 30 * time.Second
	// longestRequest makes the holder of a long-lived token show it again, in case it was revoked.
	longestRequest = 10 * time.Minute
	writeGrace     = 30 * time.Second
	// clockSkew allows for API servers whose clocks differ.
	clockSkew = 2 * time.Second
)

// A reader may read one namespace, for a while.
type reader struct {
	namespace, namespaceUID string
	until                   time.Time
}

var errUnauthenticated = refuse(http.StatusUnauthorized, "the header %s needs a valid token of the ServiceAccount %s, for the audience %s",
	api.HeaderToken, v1alpha1.ReaderServiceAccount, api.Audience)

func (s *Server) identify(r *http.Request) (from reader, err error) {
	token := r.Header.Get(api.HeaderToken)
	key := sha256.Sum256([]byte(token))
	if known, ok := s.readers.Get(key); ok {
		from = known.(reader)
	} else {
		from, err = s.authenticate(r.Context(), token)
		if err != nil {
			return from, err
		}
		s.readers.Add(key, from, min(reviewLife, time.Until(from.until)))
	}
	if wanted := r.PathValue("namespace"); wanted != from.namespace {
		return from, refuse(http.StatusForbidden, "a token from the namespace %q cannot read %q", from.namespace, wanted)
	}
	return from, nil
}

func (s *Server) authenticate(ctx context.Context, token string) (reader, error) {
	issued, expires := validity(token)
	if !time.Now().Before(expires) {
		return reader{}, errUnauthenticated
	}
	ctx, cancel := context.WithTimeout(ctx, reviewPatience)
	defer cancel()
	user, err := s.Cluster.review(ctx, token)
	if err != nil {
		return reader{}, fmt.Errorf("reviewing a token: %w", err)
	}
	account, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	name, isReader := strings.CutSuffix(account, ":"+v1alpha1.ReaderServiceAccount)
	if !isAccount || !isReader {
		return reader{}, errUnauthenticated
	}
	namespace, err := s.Cluster.namespace(ctx, name)
	if err != nil {
		return reader{}, err
	}
	// The API server caches reviews too, so it may still vouch for a token of an earlier namespace.
	if issued.Add(clockSkew).Before(namespace.CreationTimestamp.Time) {
		return reader{}, errUnauthenticated
	}
	return reader{name, string(namespace.UID), time.Now().Add(min(longestRequest, time.Until(expires)))}, nil
}

// validity reads a token's times, which count once a review has checked its signature. Anything but
// a JWT has expired long ago.
func validity(token string) (issued, expires time.Time) {
	var claims struct {
		Issued  int64 `json:"iat"`
		Expires int64 `json:"exp"`
	}
	if parts := strings.SplitN(token, ".", 3); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims)
	}
	return time.Unix(claims.Issued, 0), time.Unix(claims.Expires, 0)
}
