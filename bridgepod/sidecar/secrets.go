package sidecar

import (
	"slices"

	"bobbin.dev/bobbin/bridgepod/link"
)

// learnSecrets adds the values that a message of the shim reports, present and earlier ones, to those
// that are masked.
func (s *sidecar) learnSecrets(message link.Message) error {
	s.learnSettings(message.Settings)
	return s.secrets.Add(slices.Concat(message.Secrets, s.sealer.Open(message.Sealed))...)
}

// keepSecrets has the shim keep values for the volume's next pod. Credentials are never among them, since
// the bridge container never had those.
func (s *sidecar) keepSecrets(r *run, values []string) {
	if sealed := s.sealer.Seal(values); len(sealed) > 0 {
		r.shim.push(link.Message{Sealed: sealed})
	}
}
