package cli

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/cli/cluster"
	"bobbin.dev/bobbin/timeline/api"
)

const reportEvents = 5000

func (a *app) newReportCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "report THREAD",
		Short: "Save a masked bundle for a bug report",
		Long: `Saves the Thread, its Provider and artifact, its latest events, the bridge's
standard error and its latest wire traffic, which "assemble" replays.

The Provider's secrets are masked, and variables, options and annotations are left
out. Prompts, code and output are in it, so read it before you share it.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.firstName("Thread"),
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			name := threadName(args[0])
			files, missing := gatherReport(cmd.Context(), c, name)
			if files["thread.json"] == nil && files["turns.json"] == nil {
				return missing
			}
			files["about.txt"] = fmt.Appendf(nil, "kubectl bobbin %s\n%s\n", version(), time.Now().UTC().Format(time.RFC3339))
			if missing != nil {
				files["missing.txt"] = []byte(missing.Error() + "\n")
				notef(cmd, "the report lacks some parts: %v", missing)
			}
			path = cmp.Or(path, fmt.Sprintf("bobbin-report-%s-%s.tar.gz", name, time.Now().UTC().Format("20060102-150405")))
			if err := writeArchive(path, files); err != nil {
				return err
			}
			return sayf(cmd, "%s", path)
		}),
	}
	cmd.Flags().StringVarP(&path, "file", "f", "", "The archive to create; by default, one named after the thread and the time")
	return cmd
}

// gatherReport gives what it could read, since a report is most needed when something is down.
func gatherReport(ctx context.Context, c *cluster.Cluster, name string) (files map[string][]byte, missing error) {
	files = map[string][]byte{}
	add := func(file string, value any, err error) {
		if err == nil {
			files[file], err = encodeJSON(value)
		}
		if err != nil {
			missing = errors.Join(missing, fmt.Errorf("%s: %w", file, err))
		}
	}
	// addObject adds an object to the report, and returns the name that its field ref refers to.
	addObject := func(file, kind, name, ref string) string {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		err := c.Get(ctx, c.Key(name), object)
		next, _, _ := unstructured.NestedString(object.Object, "spec", ref, "name")
		add(file, redact(object.Object), err)
		return next
	}
	stored, storeErr := c.Stored(ctx, c.Namespace, name)
	add("turns.json", stored, storeErr)
	if provider := cmp.Or(addObject("thread.json", "Thread", cmp.Or(stored.Name, name), "providerRef"), stored.Provider); provider != "" {
		if artifact := addObject("provider.json", "Provider", provider, "artifactRef"); artifact != "" {
			addObject("artifact.json", "BridgeArtifact", artifact, "")
		}
	}
	timelines, err := c.Timelines(ctx)
	if storeErr != nil || err != nil {
		return files, missing
	}
	var events bytes.Buffer
	err = writeEvents(ctx, c, stored.ID, api.Query{Tail: reportEvents}, &events, formatJSON)
	capture, captureErr := timelines.Capture(ctx, c.Namespace, stored.ID)
	if captureErr == nil && capture.Bridge == "" {
		captureErr = errors.New("the manager holds no recent wire traffic of this thread")
	}
	files["events.ndjson"] = events.Bytes()
	files["stderr.txt"] = []byte(capture.Stderr)
	files["bridge.ndjson"] = []byte(capture.Bridge)
	files["runtime.ndjson"] = []byte(capture.Runtime)
	return files, errors.Join(missing, err, captureErr)
}

// unmasked names the fields that hold what users wrote, which no masker has seen.
var unmasked = []string{
	"annotations", "managedFields", "prompt", "smokePrompt", "instructions", "envVars", "bridgeOptions", "value", "command", "args", "setup",
}

func redact(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			redact(item)
		}
	case map[string]any:
		for name, member := range value {
			if slices.Contains(unmasked, name) {
				value[name] = "[left out]"
			} else if text, ok := member.(string); ok && name == "url" {
				value[name] = bareURL(text)
			} else {
				redact(member)
			}
		}
	}
	return value
}

// bareURL drops a password, and a query, which may be a signature.
func bareURL(text string) string {
	address, err := url.Parse(text)
	if err != nil {
		return "[left out]"
	}
	address.User = nil
	address.RawQuery = ""
	return address.String()
}

func writeArchive(path string, files map[string][]byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	compressed := gzip.NewWriter(file)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: "bobbin-report/" + name, Mode: 0o600, Size: int64(len(files[name])), ModTime: time.Now()}
		err = archive.WriteHeader(header)
		if err == nil {
			_, err = archive.Write(files[name])
		}
		if err != nil {
			break
		}
	}
	return errors.Join(err, archive.Close(), compressed.Close(), file.Close())
}
