package timeline

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/assembler/event"
)

// adapt reshapes a tool call that has no presentation by its name, and reports whether it is mere
// bookkeeping. It goes by the absence of presentation alone, never by the provider.
func adapt(item *event.Item) (suppress bool) {
	if item.Type != event.ItemToolCall || item.Presentation != nil {
		return false
	}
	var arguments map[string]any
	_ = json.Unmarshal(item.Arguments, &arguments) // a call with other arguments stays a tool call
	argument := func(names ...string) (value string) {
		for _, name := range names {
			text, _ := arguments[name].(string)
			value = cmp.Or(value, text)
		}
		return value
	}
	path := argument("path", "file_path", "filePath", "file")
	query := argument("pattern", "query")
	switch name := strings.ToLower(item.Tool); {
	case name == "read" && path != "":
		item.Type = event.ItemFileRead
		item.Path = path
	case (name == "grep" || name == "glob" || name == "find") && query != "":
		item.Type = event.ItemSearch
		item.Query = query
		item.Path = path
	case name == "ls":
		item.Type = event.ItemSearch
		item.Query = cmp.Or(path, ".")
	case name == "agent", name == "task", name == "spawnagent", name == "resumeagent":
		item.Type = event.ItemDelegation
		item.Label = Headline(cmp.Or(argument("description", "prompt"), item.Tool))
		item.Summary = event.Texts{readable(item.Result)}
	default:
		return strings.HasPrefix(item.Tool, "Task") || strings.HasPrefix(item.Tool, "Todo") || item.Tool == "ToolSearch"
	}
	return false
}
