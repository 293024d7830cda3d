package release

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed krew.yaml.tmpl
var krewTemplate string

// Krew is the path of the CLI's krew manifest, which must be named after the plugin.
func (r *Release) Krew() string { return r.path("krew", "bobbin.yaml") }

func (b *builder) writeKrew(context.Context) error {
	downloads := strings.TrimSuffix(cmp.Or(b.Downloads, "https://downloads.example.com/bobbin"), "/")
	var archives []map[string]string
	for _, platform := range b.Platforms {
		content, err := os.ReadFile(b.CLI(platform))
		if err != nil {
			return err
		}
		system, arch, _ := strings.Cut(platform, "/")
		archives = append(archives, map[string]string{
			"OS": system, "Arch": arch, "URI": downloads + "/" + filepath.Base(b.CLI(platform)), "SHA256": fmt.Sprintf("%x", sha256.Sum256(content)),
		})
	}
	var manifest bytes.Buffer
	values := map[string]any{"Version": strings.TrimPrefix(b.Version, "v"), "Archives": archives}
	if err := template.Must(template.New("krew").Parse(krewTemplate)).Execute(&manifest, values); err != nil {
		return fmt.Errorf("writing the Krew manifest: %w", err)
	}
	return write(b.Krew(), manifest.Bytes())
}
