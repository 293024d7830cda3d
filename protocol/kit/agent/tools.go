package agent

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"maps"
	"net"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bobbin.dev/bobbin/protocol"
)

// ToolServer is the name that agents know the MCP server by.
const ToolServer = "bobbin"

// CallTool shows, asks about and runs a call of a dynamic tool. So a Dialect lets its agent call
// these unasked, and hides the agent's own record of the call.
func (t *Thread) CallTool(ctx context.Context, name string, arguments jsontext.Value) protocol.ToolCallResult {
	id := "tool-" + rand.Text()
	item := protocol.Item{Type: protocol.ItemTool, Server: protocol.DynamicToolServer, Tool: name, Args: arguments}
	t.Open(id, "", item)
	result := protocol.TextToolResult(false, Denial)
	if t.Approve(ctx, id, item, "") {
		var err error
		result, err = t.session.CallTool(ctx, "", id, name, arguments)
		if err != nil {
			result = protocol.TextToolResult(false, err.Error())
		}
	}
	var output string
	for _, content := range result.ContentItems {
		output += content.Text
	}
	t.Close(id, item, !result.Success, output)
	return result
}

// ToolContent is a result in MCP's form, which Pi shares.
func ToolContent(result protocol.ToolCallResult) *mcp.CallToolResult {
	converted := &mcp.CallToolResult{IsError: !result.Success, Content: []mcp.Content{}}
	for _, content := range result.ContentItems {
		image, inline := parseDataURL(content.ImageURL)
		if data, err := base64.StdEncoding.DecodeString(image.Data); inline && err == nil {
			converted.Content = append(converted.Content, &mcp.ImageContent{MIMEType: image.MimeType, Data: data})
		} else {
			converted.Content = append(converted.Content, &mcp.TextContent{Text: content.Text + content.ImageURL})
		}
	}
	return converted
}

// ToolSchema is a tool's input schema, with the type that models insist on.
func ToolSchema(tool protocol.Tool) Object {
	schema := Object{"properties": Object{}}
	maps.Copy(schema, Decode[Object](tool.InputSchema))
	schema["type"] = "object"
	return schema
}

// ServeTools offers the dynamic tools over MCP's streamable HTTP, on loopback, for as long as the
// session lasts. It returns the URL, and the Authorization header that keeps other threads out.
func (t *Thread) ServeTools() (url, authorization string, err error) {
	server := mcp.NewServer(&mcp.Implementation{Name: ToolServer, Version: "1"}, nil)
	for _, tool := range t.DynamicTools {
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: ToolSchema(tool)},
			func(call context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				defer context.AfterFunc(call, cancel)()
				return ToolContent(t.CallTool(ctx, tool.Name, jsontext.Value(r.Params.Arguments))), nil
			})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", "", err
	}
	authorization = "Bearer " + rand.Text()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(authorization)) != 1 {
			http.Error(w, "these tools belong to another session", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	})}
	go func() { _ = web.Serve(listener) }() // It fails when it is closed.
	context.AfterFunc(t.ctx, func() {
		web.Close()
		for session := range server.Sessions() {
			session.Close()
		}
	})
	return "http://" + listener.Addr().String() + "/mcp", authorization, nil
}
