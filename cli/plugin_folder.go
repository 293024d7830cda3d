package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/artifact/svg"
)

const maxIcons = 64

// readPlugin gives what bb makes a plugin's id from, which is its npm name without the scope and
// "bb-plugin-", and the icons that it declares.
func readPlugin(cmd *cobra.Command, folder string) (name string, icons map[string]string, err error) {
	text, err := readText(cmd, filepath.Join(folder, "package.json"))
	var manifest struct {
		Name string `json:"name"`
		BB   struct {
			Branding struct {
				Icons map[string]string `json:"experimental_icons"`
			} `json:"branding"`
		} `json:"bb"`
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &manifest)
	}
	if err != nil {
		return "", nil, fmt.Errorf("%s is not the folder of a bb plugin: %w", folder, err)
	}
	icons, err = readIcons(folder, manifest.BB.Branding.Icons)
	if err != nil {
		return "", nil, fmt.Errorf("bb.branding.experimental_icons: %w", err)
	}
	return strings.TrimPrefix(path.Base(manifest.Name), "bb-plugin-"), icons, nil
}

func readIcons(folder string, paths map[string]string) (map[string]string, error) {
	if len(paths) > maxIcons {
		return nil, fmt.Errorf("a plugin has at most %d icons, and this has %d", maxIcons, len(paths))
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	icons := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		document, err := readIcon(root, paths[name])
		if err != nil {
			return nil, fmt.Errorf("icon %q: %w", name, err)
		}
		if err := svg.CheckIcon(name, document); err != nil {
			return nil, err
		}
		icons[name] = strings.TrimPrefix(string(document), "\uFEFF")
	}
	return icons, nil
}

// readIcon reads one byte past the limit, for the check to refuse.
func readIcon(root *os.Root, path string) ([]byte, error) {
	file, err := root.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, svg.MaxBytes+1))
}
