package cli

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/artifact"
)

func newArtifactCommand() *cobra.Command {
	var out output
	var name string
	var spec v1alpha1.BridgeArtifactSpec
	push := &cobra.Command{
		Use:   "push PATH REFERENCE",
		Short: "Publish a bridge to a registry, and print its BridgeArtifact",
		Long: `PATH is a program, a "#!" script, or the folder of a built bb plugin, whose
dist/host.js is published and whose icons are checked and printed. The registry's
credentials are Docker's. No cluster is needed.`,
		Example: "  kubectl bobbin artifact push bin/bridges/codex registry.example.com/bridges/codex:1.4 | kubectl apply -f -",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := readBridge(cmd, args[0], &spec)
			if err != nil {
				return err
			}
			if err := artifact.Push(cmd.Context(), args[1], file, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
				return fmt.Errorf("pushing %s: %w", args[1], err)
			}
			spec.Digest = artifact.Digest(file)
			spec.ByteLength = int64(len(file))
			spec.Source.OCI = &v1alpha1.OCISource{Reference: args[1]}
			metadata := map[string]string{"name": cmp.Or(name, strings.TrimPrefix(spec.PluginID, "provider-"))}
			if namespace := cmd.Flag("namespace"); namespace.Changed {
				metadata["namespace"] = namespace.Value.String()
			}
			return out.print(cmd, map[string]any{"apiVersion": v1alpha1.GroupVersion.String(), "kind": "BridgeArtifact", "metadata": metadata, "spec": spec}, nil)
		},
	}
	push.Flags().StringVar(&name, "name", "", "The BridgeArtifact's name; by default it comes from the plugin id")
	push.Flags().StringVar(&spec.PluginID, "plugin-id", "", "The bridge's name for itself; by default it comes from package.json or the file's name")
	push.Flags().StringVar(&spec.Platform, "platform", "", "Such as linux/arm64; by default, a binary's own")
	out.bind(push, formatYAML, formatJSON)
	cmd := &cobra.Command{Use: "artifact", Short: "Publish bridges", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(push)
	return cmd
}

var (
	platforms     = map[elf.Machine]string{elf.EM_X86_64: "linux/amd64", elf.EM_AARCH64: "linux/arm64"}
	notInPluginID = regexp.MustCompile(`[^a-z0-9-]`)
)

// readBridge reads the bridge at source, and sets the fields of spec that the flags left empty.
func readBridge(cmd *cobra.Command, source string, spec *v1alpha1.BridgeArtifactSpec) ([]byte, error) {
	name := strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		name, spec.Icons, err = readPlugin(cmd, source)
		if err != nil {
			return nil, err
		}
		source = filepath.Join(source, "dist", "host.js")
		spec.Runtime = v1alpha1.RuntimeNode
	}
	file, err := readInput(cmd, source, artifact.MaxBytes)
	if err != nil {
		return nil, err
	}
	switch binary, notBinary := elf.NewFile(bytes.NewReader(file)); {
	case len(file) == 0:
		return nil, fmt.Errorf("%s is empty", source)
	case spec.Runtime == v1alpha1.RuntimeNode:
	case notBinary == nil:
		spec.Runtime = v1alpha1.RuntimeNative
		spec.Platform = cmp.Or(spec.Platform, platforms[binary.Machine])
	case bytes.HasPrefix(file, []byte("#!")):
		if line, _, _ := bytes.Cut(file, []byte("\n")); bytes.HasSuffix(line, []byte("\r")) {
			return nil, fmt.Errorf("%s has CRLF line ends, with which Linux cannot start a script; save it with LF", source)
		}
		spec.Runtime = v1alpha1.RuntimeNative
	case filepath.Ext(source) == ".js" || filepath.Ext(source) == ".mjs":
		spec.Runtime = v1alpha1.RuntimeNode
	default:
		return nil, fmt.Errorf(`%s is not a Linux program, a script that starts with "#!", or a bb plugin`, source)
	}
	derived := strings.Trim(notInPluginID.ReplaceAllString(strings.ToLower(name), "-"), "-")
	spec.PluginID = cmp.Or(spec.PluginID, derived)
	if spec.PluginID == "" || notInPluginID.MatchString(spec.PluginID) {
		return nil, exitf(ExitUsage, "give a --plugin-id of lower-case letters, digits and dashes")
	}
	return file, nil
}
