// Package tools offers the tools of a Provider's MCP servers to the bridge, and calls them.
package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/stream"
)

const (
	// listLimit leaves time for a command that installs its server first.
	listLimit = 90 * time.Second
	maxTools  = 1000
)

// Options say how servers are reached.
type Options struct {
	// Env and Dir are for servers that are commands.
	Env []string
	Dir string
	// Routes and CABundle are for servers at a URL.
	Routes   []link.Route
	CABundle string
}

// Set is a pod's servers. Each is connected when first needed, and again after it has failed.
type Set struct {
	servers []*server
	// owners maps an offered name to its owner.
	owners sync.Map
}

type owner struct {
	server *server
	tool   string
}

// tool has the wire form of the bridge protocol's Tool.
type tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	InputSchema any    `json:"inputSchema"`
}

// New returns a set whose commands live no longer than ctx.
func New(ctx context.Context, servers []layout.MCPServer, options Options) *Set {
	set := &Set{}
	for _, config := range servers {
		set.servers = append(set.servers, &server{MCPServer: config, options: options, life: ctx, turn: make(chan struct{}, 1)})
	}
	return set
}

// List asks every server for its tools, and returns them as an array, or nil if there are none.
func (s *Set) List(ctx context.Context) (jsontext.Value, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, listLimit, fmt.Errorf("no answer in %s", listLimit))
	defer cancel()
	listed := make([][]*mcp.Tool, len(s.servers))
	failures := make([]error, len(s.servers))
	var group sync.WaitGroup
	for i, server := range s.servers {
		group.Go(func() { listed[i], failures[i] = server.list(ctx) })
	}
	group.Wait()
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	var offered []tool
	for i, server := range s.servers {
		for _, found := range listed[i] {
			name := server.Name + "_" + strings.Map(portable, found.Name)
			if slices.ContainsFunc(offered, func(t tool) bool { return t.Name == name }) {
				return nil, fmt.Errorf("two MCP tools would both be named %q", name)
			}
			if found.InputSchema == nil {
				found.InputSchema = map[string]any{"type": "object"}
			}
			s.owners.Store(name, owner{server, found.Name})
			offered = append(offered, tool{Name: name, Description: found.Description, InputSchema: found.InputSchema})
		}
	}
	if len(offered) == 0 {
		return nil, nil
	}
	return json.Marshal(offered, json.Deterministic(true), link.Lenient)
}

// portable replaces the characters that MCP allows in a tool's name and model APIs do not.
func portable(r rune) rune {
	if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}

// Call runs a tool that List offered, once, and returns the result of item/tool/call.
func (s *Set) Call(ctx context.Context, call stream.ToolCall) (jsontext.Value, error) {
	found, ok := s.owners.Load(call.Tool)
	if !ok {
		return nil, fmt.Errorf("no MCP server of this Provider has the tool %q", call.Tool)
	}
	to := found.(owner)
	result, err := to.server.call(ctx, to.tool, call.Arguments)
	if err != nil {
		return nil, err
	}
	return encodeResult(result)
}

// Close ends the sessions.
func (s *Set) Close() {
	for _, server := range s.servers {
		server.drop(server.session.Load())
	}
}
