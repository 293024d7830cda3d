package sidecar

import (
	"context"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/stream"
)

func keyVars(credentials []layout.Credential) (names []string) {
	for _, credential := range credentials {
		if credential.KeyVar != "" {
			names = append(names, credential.KeyVar)
		}
	}
	return names
}

// modelCallRecorder journals what the proxy reports. A full journal holds up the model's response, as
// it does the bridge's output.
func (s *sidecar) modelCallRecorder(ctx context.Context) func(stream.ModelCall) {
	return func(call stream.ModelCall) {
		s.journal.WaitRoom(ctx)
		s.recordJSON(stream.KindModelCall, call)
	}
}
