package agent

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"bobbin.dev/bobbin/protocol"
)

const maxImageBytes = 20 << 20

// Prompt is a turn's input. Files and images on the web are named in its text, for the agent to
// open with its own tools.
type Prompt struct {
	Text   string
	Images []Image
	// Files are the paths of the attached files.
	Files []string
}

// Image is a picture in base 64.
type Image struct {
	MimeType, Data string
}

func (t *Thread) readPrompt(input []protocol.Input) (Prompt, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var prompt Prompt
	var lines []string
	for _, in := range input {
		switch image, inline := parseDataURL(in.URL); {
		case in.Type == protocol.InputText:
			lines = append(lines, in.Text)
		case in.Type == protocol.InputLocalFile:
			lines = append(lines, "Attached file: "+in.Path)
			t.given = append(t.given, in.Path)
			prompt.Files = append(prompt.Files, in.Path)
		case in.Type == protocol.InputLocalImage:
			image, err := readImage(in.Path)
			if err != nil {
				return Prompt{}, protocol.Errorf(protocol.CodeInvalidParams, "reading an attached image: %v", err)
			}
			prompt.Images = append(prompt.Images, image)
		case inline:
			prompt.Images = append(prompt.Images, image)
		default:
			lines = append(lines, "Attached image: "+in.URL)
		}
	}
	prompt.Text = strings.TrimSpace(strings.Join(lines, "\n"))
	if t.moved && prompt.Text != "" && !protocol.IsCompact(input) {
		t.moved = false
		prompt.Text = "The workspace has been copied to " + t.Cwd + ". Work only there from now on.\n\n" + prompt.Text
	}
	// Agents take such text for a command of their own, and some of those act without asking.
	if strings.IndexAny(prompt.Text, "/$!") == 0 {
		prompt.Text = "Message:\n" + prompt.Text
	}
	return prompt, nil
}

func parseDataURL(url string) (Image, bool) {
	rest, isData := strings.CutPrefix(url, "data:")
	mimeType, data, encoded := strings.Cut(rest, ";base64,")
	return Image{mimeType, data}, isData && encoded
}

func readImage(path string) (Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return Image{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxImageBytes+1))
	switch mimeType := http.DetectContentType(content); {
	case err != nil:
		return Image{}, err
	case len(content) > maxImageBytes:
		return Image{}, fmt.Errorf("%s is larger than 20 MiB", path)
	case !strings.HasPrefix(mimeType, "image/"):
		return Image{}, fmt.Errorf("%s is not an image", path)
	default:
		return Image{mimeType, base64.StdEncoding.EncodeToString(content)}, nil
	}
}
