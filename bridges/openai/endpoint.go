package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

const maxReply = 4 << 20

// endpoint has no default URL, so that nothing goes to a vendor whom the Provider has not named.
type endpoint struct{ baseURL, key string }

// post decodes the answer into reply if the result is OK.
func (e endpoint) post(ctx context.Context, call hostentry.Call, path, contentType string, body []byte, reply any) hostentry.Result {
	if e.baseURL == "" {
		return hostentry.Failure(hostentry.AuthRequired, "OPENAI_BASE_URL is not set; give the Provider a credential with that urlVar")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(call.TimeoutMs)*time.Millisecond)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(e.baseURL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return hostentry.Failure(hostentry.RequestFailed, "%v", err)
	}
	request.Header.Set("Content-Type", contentType)
	if e.key != "" {
		request.Header.Set("Authorization", "Bearer "+e.key)
	}
	var answer []byte
	response, err := http.DefaultClient.Do(request)
	if err == nil {
		defer response.Body.Close()
		answer, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return hostentry.Failure(hostentry.Timeout, "no answer in %d ms", call.TimeoutMs)
	case err != nil:
		return hostentry.Failure(hostentry.ServiceUnavailable, "%v", err)
	case response.StatusCode != http.StatusOK:
		return refusal(response.StatusCode, answer)
	}
	if err := protocol.Unmarshal(answer, reply); err != nil {
		return hostentry.Failure(hostentry.InvalidResponse, "%v", err)
	}
	return hostentry.Result{OK: true, Model: call.Model}
}

func refusal(status int, body []byte) hostentry.Result {
	code := hostentry.RequestFailed
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		code = hostentry.AuthRequired
	case status == http.StatusTooManyRequests:
		code = hostentry.RateLimited
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		code = hostentry.Timeout
	case status >= http.StatusInternalServerError:
		code = hostentry.ServiceUnavailable
	}
	var answer struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = protocol.Unmarshal(body, &answer) // A gateway's page has no message.
	return hostentry.Failure(code, "HTTP %d: %s", status, cmp.Or(answer.Error.Message, http.StatusText(status)))
}
