package tools_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/bridgepod/tools"
	"bobbin.dev/bobbin/test/leaks"
)

const serverVar = "BE_AN_MCP_SERVER"

func TestMain(m *testing.M) {
	if os.Getenv(serverVar) != "" {
		_ = newServer().Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	leaks.Verify(m)
}

type arguments struct {
	Text string `json:"text,omitempty"`
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "do.it", Description: "Does it"}, func(ctx context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
		switch in.Text {
		case "":
			return nil, nil, errors.New("nothing to do")
		case "crash":
			os.Exit(1)
		case "wait":
			_ = os.WriteFile("began", nil, 0o600)
			<-ctx.Done()
			_ = os.WriteFile("cancelled", nil, 0o600)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Text}, &mcp.ImageContent{MIMEType: "image/png", Data: []byte("png")}}}, nil, nil
	})
	return server
}

var _ = Describe("A set of MCP servers", func() {
	const hello = `{"success":true,"contentItems":[{"type":"inputText","text":"hello"},{"type":"inputImage","imageUrl":"data:image/png;base64,cG5n"}]}`
	var dir string
	open := func(server layout.MCPServer, routes ...link.Route) *tools.Set {
		dir = GinkgoT().TempDir()
		server.Name = "docs"
		life, end := context.WithCancel(context.Background())
		set := tools.New(life, []layout.MCPServer{server}, tools.Options{Dir: dir, Env: []string{serverVar + "=1"}, Routes: routes})
		DeferCleanup(func() { end(); set.Close() })
		return set
	}
	command := func(ctx context.Context) *tools.Set {
		self, err := os.Executable()
		Expect(err).NotTo(HaveOccurred())
		set := open(layout.MCPServer{Command: []string{self}})
		Expect(set.List(ctx)).To(WithTransform(func(v jsontext.Value) string { return string(v) }, HavePrefix(`[{"name":"docs_do_it","description":"Does it","inputSchema":{`)))
		return set
	}
	call := func(ctx context.Context, set *tools.Set, text string) (string, error) {
		output, err := set.Call(ctx, stream.ToolCall{Tool: "docs_do_it", Arguments: []byte(`{"text":"` + text + `"}`)})
		return string(output), err
	}

	It("maps results and failures", func(ctx context.Context) {
		set := command(ctx)
		Expect(call(ctx, set, "hello")).To(MatchJSON(hello))
		Expect(call(ctx, set, "")).To(MatchJSON(`{"success":false,"contentItems":[{"type":"inputText","text":"nothing to do"}]}`))
		Expect(set.Call(ctx, stream.ToolCall{Tool: "other"})).Error().To(MatchError(ContainSubstring(`the tool "other"`)))
	})

	It("tells the server of a cancellation", func(ctx context.Context) {
		set, failure := command(ctx), make(chan error, 1)
		calling, cancel := context.WithCancel(ctx)
		go func() { _, err := call(calling, set, "wait"); failure <- err }()
		Eventually(dir+"/began", "20s").Should(BeAnExistingFile())
		cancel()
		Expect(<-failure).To(MatchError(context.Canceled))
		Eventually(dir+"/cancelled", "20s").Should(BeAnExistingFile())
	})

	It("starts a command again after it dies", func(ctx context.Context) {
		set := command(ctx)
		Expect(call(ctx, set, "crash")).Error().To(MatchError(ContainSubstring("MCP server docs failed")))
		Eventually(call, "20s").WithArguments(ctx, set, "hello").Should(MatchJSON(hello))
	})

	It("reaches a URL by its route, also after the server restarts", func(ctx context.Context) {
		var handler atomic.Pointer[mcp.StreamableHTTPHandler]
		restart := func() {
			backend := newServer()
			handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return backend }, nil))
			DeferCleanup(func() {
				for session := range backend.Sessions() {
					_ = session.Close()
				}
			})
		}
		restart()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
		DeferCleanup(server.Close)
		bound := httptest.NewServer(http.NotFoundHandler())
		DeferCleanup(bound.Close)
		set := open(layout.MCPServer{URL: bound.URL + "/mcp"}, link.Route{URL: bound.URL + "/", Proxy: server.URL + "/"})
		Expect(set.List(ctx)).NotTo(BeEmpty())
		Expect(call(ctx, set, "hello")).To(MatchJSON(hello))
		restart()
		Expect(call(ctx, set, "hello")).To(MatchJSON(hello))
	})

	It("names a server that is down, and why", func(ctx context.Context) {
		server := httptest.NewServer(http.NotFoundHandler())
		server.Close()
		Expect(open(layout.MCPServer{URL: server.URL}).List(ctx)).Error().To(MatchError(MatchRegexp("MCP server docs is not available.*connection refused")))
		Expect(open(layout.MCPServer{Command: []string{"sh", "-c", "echo no licence >&2"}}).List(ctx)).Error().To(MatchError(HaveSuffix("no licence")))
	})
})
