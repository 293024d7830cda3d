// Package svg checks that an icon is a plain drawing, with nothing that runs or loads.
package svg

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxBytes is the size of the largest icon.
const MaxBytes = 32 << 10

const (
	svgNamespace = "http://www.w3.org/2000/svg"
	xmlNamespace = "http://www.w3.org/XML/1998/namespace"
)

var (
	forbidden = []string{"script", "handler", "listener", "foreignobject", "iframe", "image", "video", "audio", "a", "style"}
	// loader matches a CSS function that fetches, and fragment one whose target is in the document. An
	// image-set has several targets, so none passes.
	loader   = regexp.MustCompile(`(?i)(url|src|image|image-set)\(`)
	fragment = regexp.MustCompile(`(?i)(url|src|image)\(\s*['"]?\s*#`)
	iconName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,47}$`)
)

// CheckIcon says why a named icon is refused, or returns nil.
func CheckIcon(name string, document []byte) error {
	if !iconName.MatchString(name) {
		return fmt.Errorf("icon %q: a name has up to 48 lower-case letters, digits and hyphens", name)
	}
	if err := check(document); err != nil {
		return fmt.Errorf("icon %q: %w", name, err)
	}
	return nil
}

func check(document []byte) error {
	switch {
	case len(document) > MaxBytes:
		return fmt.Errorf("it has %d bytes, and the limit is 32 KiB", len(document))
	case !utf8.Valid(document):
		return errors.New("it is not UTF-8")
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(document, []byte("\ufeff"))))
	var depth, roots int
	for first := true; ; first = false {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && roots == 1 {
			return nil
		} else if errors.Is(err, io.EOF) {
			return errors.New("it must have one svg element at its root")
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.Directive:
			return errors.New("it has a doctype")
		case xml.ProcInst:
			// The XML declaration looks like one, and every editor writes it.
			if !first || token.Target != "xml" {
				return errors.New("it has a processing instruction")
			}
		case xml.CharData:
			if depth == 0 && len(bytes.TrimSpace(token)) > 0 {
				return errors.New("it has text outside its root")
			}
		case xml.EndElement:
			depth--
		case xml.StartElement:
			depth++
			if depth == 1 {
				roots++
				if token.Name.Local != "svg" {
					return errors.New("its root is not svg")
				}
			}
			if err := checkElement(token); err != nil {
				return err
			}
		}
	}
}

func checkElement(element xml.StartElement) error {
	if element.Name.Space != svgNamespace {
		return fmt.Errorf("the element %s is outside the SVG namespace", element.Name.Local)
	}
	if slices.Contains(forbidden, strings.ToLower(element.Name.Local)) {
		return fmt.Errorf("the element %s is not allowed", element.Name.Local)
	}
	for _, attribute := range element.Attr {
		if problem := attributeProblem(attribute); problem != "" {
			return fmt.Errorf("the attribute %s of %s %s", attribute.Name.Local, element.Name.Local, problem)
		}
	}
	return nil
}

func attributeProblem(attribute xml.Attr) string {
	name := strings.ToLower(attribute.Name.Local)
	value := strings.TrimSpace(attribute.Value)
	target := strings.ToLower(value[strings.LastIndexByte(value, ':')+1:])
	switch {
	case attribute.Name.Space == "xmlns":
		return ""
	case strings.HasPrefix(name, "on"):
		return "is an event handler"
	case name == "href" && !strings.HasPrefix(value, "#"), loader.MatchString(fragment.ReplaceAllString(value, " ")):
		return "refers outside the document"
	case strings.Contains(value, `\`):
		return "has a backslash"
	case name == "attributename" && (strings.HasPrefix(target, "on") || target == "href"):
		return "animates a handler or a link"
	case name == "base" && attribute.Name.Space == xmlNamespace:
		return "changes the base URL"
	}
	return ""
}
