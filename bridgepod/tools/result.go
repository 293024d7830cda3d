package tools

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bobbin.dev/bobbin/bridgepod/link"
)

// maxResult keeps a result well inside one line of the bridge protocol.
const maxResult = 32 << 20

type item map[string]string

func text(value string) item { return item{"type": "inputText", "text": value} }

func image(mimeType string, data []byte) item {
	return item{"type": "inputImage", "imageUrl": "data:" + mimeType + ";base64," + base64.StdEncoding.EncodeToString(data)}
}

func encodeResult(result *mcp.CallToolResult) (jsontext.Value, error) {
	var items []item
	for _, content := range result.Content {
		items = append(items, contentItem(content))
	}
	if len(items) == 0 && result.StructuredContent != nil {
		structured, err := json.Marshal(result.StructuredContent, json.Deterministic(true), link.Lenient)
		if err != nil {
			return nil, fmt.Errorf("encoding the tool's result: %w", err)
		}
		items = append(items, text(string(structured)))
	}
	encoded, err := json.Marshal(map[string]any{"success": !result.IsError, "contentItems": items}, json.Deterministic(true), link.Lenient)
	if len(encoded) > maxResult {
		return nil, fmt.Errorf("the tool's result has %d bytes, over the limit of %d MiB", len(encoded), maxResult>>20)
	}
	return encoded, err
}

// contentItem maps content to text or an image, which is all that the bridge protocol carries.
func contentItem(content mcp.Content) item {
	switch content := content.(type) {
	case *mcp.TextContent:
		return text(content.Text)
	case *mcp.ImageContent:
		return image(content.MIMEType, content.Data)
	case *mcp.ResourceLink:
		return text(strings.TrimSpace(content.Name + " <" + content.URI + "> " + content.Description))
	case *mcp.EmbeddedResource:
		switch resource := content.Resource; {
		case resource == nil:
		case resource.Blob == nil:
			return text(resource.Text)
		case strings.HasPrefix(resource.MIMEType, "image/"):
			return image(resource.MIMEType, resource.Blob)
		default:
			return text(fmt.Sprintf("[%s: %d bytes of %s, left out]", resource.URI, len(resource.Blob), resource.MIMEType))
		}
	}
	return text("[content that is neither text nor an image was left out]")
}
