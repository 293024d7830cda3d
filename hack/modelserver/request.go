package modelserver

import (
	"cmp"
	"slices"
	"strings"
)

// request is the union of the four dialects' requests.
type request struct {
	Model    string   `json:"model"`
	Stream   bool     `json:"stream"`
	Input    []object `json:"input"`
	Messages []object `json:"messages"`
	Contents []object `json:"contents"`
	Tools    []any    `json:"tools"`
}

type entryKind int

const (
	userText entryKind = iota
	modelText
	toolCall
	toolResult
	// aside is anything else that the agent puts between two replies, such as a system message.
	aside
)

// entry is one part of a conversation.
type entry struct {
	kind entryKind
	text string
}

func (r request) conversation() (entries []entry) {
	for _, message := range slices.Concat(r.Input, r.Messages, r.Contents) {
		role := str(message["role"])
		switch kind := str(message["type"]); {
		case role == "tool":
			entries = append(entries, entry{toolResult, textOf(message["content"])})
		case strings.HasSuffix(kind, "_call_output"):
			entries = append(entries, entry{toolResult, textOf(message["output"])})
		case strings.HasSuffix(kind, "_call") || message["tool_calls"] != nil:
			entries = append(entries, entry{kind: toolCall})
		case role == "user" || kind == "agent_message":
			entries = append(entries, parts(message, userText)...)
		case role == "assistant" || role == "model":
			entries = append(entries, parts(message, modelText)...)
		case kind != "reasoning":
			entries = append(entries, entry{kind: aside})
		}
	}
	return entries
}

func parts(message object, textKind entryKind) (entries []entry) {
	if text, ok := message["content"].(string); ok {
		return []entry{{textKind, text}}
	}
	for _, value := range slices.Concat(list(message["content"]), list(message["parts"])) {
		switch part, _ := value.(object); {
		case part["type"] == "tool_result":
			entries = append(entries, entry{toolResult, textOf(part["content"])})
		case part["functionResponse"] != nil:
			entries = append(entries, entry{toolResult, textOf(part["functionResponse"])})
		case part["type"] == "tool_use" || part["functionCall"] != nil:
			entries = append(entries, entry{kind: toolCall})
		case part["encrypted_content"] != nil: // One of Codex's agents has written to another.
			entries = append(entries, entry{textKind, str(part["encrypted_content"])})
		case part["text"] != nil:
			entries = append(entries, entry{textKind, str(part["text"])})
		}
	}
	return entries
}

// textOf digs the text out of a tool's result.
func textOf(value any) (text string) {
	if fields, ok := value.(object); ok {
		return cmp.Or(textOf(fields["text"]), textOf(fields["response"]), textOf(fields["output"]), textOf(fields["error"]))
	}
	for _, part := range list(value) {
		text += textOf(part)
	}
	return text + str(value)
}

func (r request) toolNames() []string {
	tools := r.Tools
	for _, item := range r.Input { // Codex offers some models their tools in an item.
		tools = append(tools, list(item["tools"])...)
	}
	return names(tools)
}

// namespaceSeparator joins the name of one of Codex's groups of tools to a member's.
const namespaceSeparator = "/"

func names(tools []any) (found []string) {
	for _, value := range tools {
		tool, _ := value.(object)
		if name := str(tool["name"]); name != "" {
			found = append(found, name)
		}
		if function := tool["function"]; function != nil {
			found = append(found, names([]any{function})...)
		}
		found = append(found, names(list(tool["functionDeclarations"]))...)
		for _, member := range names(list(tool["tools"])) {
			found = append(found, str(tool["name"])+namespaceSeparator+member)
		}
	}
	return found
}

func str(value any) string {
	text, _ := value.(string)
	return text
}

func list(value any) []any {
	values, _ := value.([]any)
	return values
}
