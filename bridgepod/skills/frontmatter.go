package skills

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"bobbin.dev/bobbin/artifact/textfile"
)

const (
	// maxHead is how much of a file is searched for its front matter.
	maxHead = 32 << 10
	// maxField is the longest description that the Agent Skills format allows.
	maxField = 1024
)

// frontMatter is the YAML between the "---" lines at the top of a skill or command.
type frontMatter struct{ name, description, inputHint string }

func readFrontMatter(path string) (frontMatter, error) {
	// Opening a named pipe would otherwise wait for its writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return frontMatter{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return frontMatter{}, fmt.Errorf("%s is not a plain file", path)
	}
	head, err := io.ReadAll(io.LimitReader(file, maxHead))
	return parseFrontMatter(textfile.Clean(head)), err
}

func parseFrontMatter(text string) frontMatter {
	first, rest, _ := strings.Cut(strings.TrimSpace(strings.ToValidUTF8(text, "\ufffd")), "\n")
	block, _, closed := strings.Cut("\n"+rest, "\n---")
	if strings.TrimSpace(first) != "---" || !closed {
		return frontMatter{}
	}
	return frontMatter{field(block, "name"), field(block, "description"), field(block, "argument-hint")}
}

// field reads each key by itself, because agents accept values that YAML does not, such as
// "Use when: asked" and "[file] [line]". Those are taken as they are written.
func field(block, key string) string {
	_, rest, found := strings.Cut(block, "\n"+key+":")
	if !found {
		return ""
	}
	length := 0
	for line := range strings.Lines(rest) {
		if length > 0 && !strings.ContainsAny(line[:1], " \t\n") {
			break
		}
		length += len(line)
	}
	value := rest[:length]
	var parsed map[string]string
	if yaml.Unmarshal([]byte("value: "+value), &parsed) == nil {
		value = parsed["value"]
	}
	words := []rune(strings.Join(strings.Fields(value), " "))
	return string(words[:min(len(words), maxField)])
}
