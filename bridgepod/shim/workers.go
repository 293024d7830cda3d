package shim

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/services"
	"bobbin.dev/bobbin/bridgepod/skills"
	"bobbin.dev/bobbin/bridgepod/worker"
	"bobbin.dev/bobbin/bridges/nodehost"
)

const workerIdle = 5 * time.Minute

// newWorkers gives the users of a run's workers. They share one if they have the same artifact. The
// resolver is nil unless the Provider asks for it.
func newWorkers(run context.Context, config layout.Shim, place place, mask func(string) string) (*services.Services, *skills.Resolver) {
	bridge := bridgeProgram(config)
	own := newWorker(run, bridge, place)
	ai := &services.Services{Worker: own, Mask: mask}
	if s := config.Services; s != nil {
		ai.Inference, ai.Voice = s.Inference, s.Voice
		if server := (program{path: s.Artifact, digest: s.Digest, node: s.Node, pluginID: s.PluginID}); server != bridge {
			place.dataDir = filepath.Join(place.dataDir, "plugins", s.PluginID)
			ai.Worker = newWorker(run, server, place)
		}
	}
	if !config.NativeRoots.Resolve {
		return ai, nil
	}
	return ai, &skills.Resolver{Worker: own, ProviderID: strings.TrimPrefix(config.PluginID, "provider-"), Mask: mask}
}

func newWorker(run context.Context, artifact program, place place) *worker.Worker {
	place.runDir, place.env = filepath.Join(place.runDir, "workers", filepath.Base(artifact.path)), maps.Clone(place.env)
	scratch := filepath.Join(place.runDir, "tmp")
	maps.Copy(place.env, environment{"BOBBIN_PLUGIN_ID": artifact.pluginID, "BOBBIN_DATA_DIR": place.dataDir, "BOBBIN_TEMP_DIR": scratch})
	return &worker.Worker{Idle: workerIdle, Start: func(stdio link.Stdio) (*exec.Cmd, error) {
		if err := context.Cause(run); err != nil {
			return nil, err
		}
		for _, dir := range []string{place.dataDir, scratch} {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return nil, err
			}
		}
		return artifact.start(nodehost.WorkerCommand, place, stdio)
	}}
}
