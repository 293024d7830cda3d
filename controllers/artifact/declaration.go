package artifact

import (
	"errors"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/artifact/svg"
	"bobbin.dev/bobbin/assembler/ingest"
	"bobbin.dev/bobbin/controllers/intent"
)

var errInvalidDeclaration = errors.New("invalid declaration")

// checkDeclaration checks a spec's schemas and icons.
func checkDeclaration(spec v1alpha1.BridgeArtifactSpec, declared *v1alpha1.VerifiedArtifact) error {
	for _, name := range declared.Icons {
		if err := svg.CheckIcon(name, []byte(spec.Icons[name])); err != nil {
			return err
		}
	}
	_, err := ingest.New(intent.Plugin(declared))
	return err
}
