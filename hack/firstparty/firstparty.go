// Package firstparty holds what the BridgeArtifacts of Bobbin's own bridges declare, for the dev cluster
// and for releases.
package firstparty

import (
	"k8s.io/apimachinery/pkg/runtime"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// ExtensionKinds maps the name of a bridge to the extension kinds that it declares.
var ExtensionKinds = map[string]map[string]v1alpha1.ExtensionKind{
	"codex": {"goal": {State: &runtime.RawExtension{Raw: []byte(`{"type":["object","null"],"properties":{"objective":{"type":"string"}}}`)}}},
}
