package workspace_test

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/workspace"
)

var _ = It("measures a volume, and explains a failed install by its output", func(ctx context.Context) {
	volume := &workspace.Volume{Root: GinkgoT().TempDir(), Env: []string{"WHY=no registry"}}
	Expect(os.Mkdir(filepath.Join(volume.Root, workspace.HomeDir), 0o755)).To(Succeed())
	Expect(volume.FreeBytes()).To(BeNumerically(">", 0))
	Expect(volume.Install(ctx, []string{"sh", "-c", `echo "$WHY"; exit 4`})).To(MatchError("sh: exit status 4: no registry"))
})
