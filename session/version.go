package session

import (
	"time"

	"bobbin.dev/bobbin/conversation"
)

// maxCacheLag is how long an older spec is put down to a cache that is behind. After that, the cluster
// itself has gone back, as when etcd is restored.
const maxCacheLag = 5 * time.Minute

// takenSpec is the latest version that the thread was given, unless that is a first one.
type takenSpec struct {
	conversation.Version
	At time.Time `json:"at"`
}

// Outdated reports whether the thread has had a later spec, which another replica may have seen first.
// This one would withdraw the entries that were added since, and run those that were removed.
func (t *Thread) Outdated(spec *conversation.Spec) bool {
	taken := t.state.Taken
	return spec.Version.UID == taken.UID && spec.Version.Generation < taken.Generation && !t.passed(taken.At, maxCacheLag)
}

func (t *Thread) takeVersion(version conversation.Version) {
	if version.Generation > 1 && version != t.state.Taken.Version {
		t.state.Taken = takenSpec{version, t.claim.now}
	}
}
