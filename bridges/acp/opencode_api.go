package main

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

var openCodeClient = &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// openCodeAPI reads from OpenCode's HTTP API what it leaves out over ACP.
type openCodeAPI struct {
	port, password string
	counted        openCodeTokens
}

// get gives nothing if the request fails, and the bridge then goes by what ACP has said.
func (a *openCodeAPI) get(sessionID, path string) []byte {
	return a.call(http.MethodGet, sessionID, path)
}

func (a *openCodeAPI) call(method, sessionID, path string) []byte {
	request, err := http.NewRequest(method, "http://127.0.0.1:"+a.port+"/session/"+url.PathEscape(sessionID)+path, nil)
	if err != nil {
		return nil
	}
	request.SetBasicAuth("opencode", a.password)
	response, err := openCodeClient.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // A part of it decodes to nothing.
	return body
}

type openCodeTokens struct {
	Input     float64 `json:"input"`
	Output    float64 `json:"output"`
	Reasoning float64 `json:"reasoning"`
	Cache     struct {
		Read  float64 `json:"read"`
		Write float64 `json:"write"`
	} `json:"cache"`
}

type openCodeSession struct {
	Tokens    *openCodeTokens `json:"tokens"`
	Directory string          `json:"directory"`
}

// lostItsFolder reports whether the workspace has moved. A session fails without its folder, and a copy takes the new one.
func (a *openCodeAPI) lostItsFolder(sessionID string) bool {
	folder := agent.Decode[openCodeSession](a.get(sessionID, "")).Directory
	_, err := os.Stat(folder)
	return folder != "" && errors.Is(err, fs.ErrNotExist)
}

// used gives what a session and its sub-agents have used since it was last called. Over ACP, OpenCode
// reports only the last model call of a prompt.
func (a *openCodeAPI) used(sessionID string) (protocol.Tokens, bool) {
	now := agent.Decode[openCodeSession](a.get(sessionID, "")).Tokens
	children := a.get(sessionID, "/children")
	if now == nil || children == nil {
		return protocol.Tokens{}, false
	}
	for _, child := range agent.Decode[[]openCodeSession](children) {
		if child.Tokens != nil {
			now.Input += child.Tokens.Input
			now.Output += child.Tokens.Output
			now.Reasoning += child.Tokens.Reasoning
			now.Cache.Read += child.Tokens.Cache.Read
			now.Cache.Write += child.Tokens.Cache.Write
		}
	}
	before := a.counted
	a.counted = *now
	reasoning := now.Reasoning - before.Reasoning
	tokens := agent.Tokens(now.Input-before.Input, now.Output-before.Output+reasoning, now.Cache.Read-before.Cache.Read, now.Cache.Write-before.Cache.Write)
	tokens.ReasoningOutputTokens = reasoning
	return tokens, true
}

// openCodeEnding is how a prompt ended, by OpenCode's own record.
type openCodeEnding struct {
	// unread is how many of the steers came after the model's last message began.
	unread int
	// text is the last of that message. Over ACP it runs on from the text of an attempt that failed.
	text    string
	atLimit bool
}

// ending also takes the unread steers out of the history, where the next turn would come upon them.
func (a *openCodeAPI) ending(sessionID string, steers int) (ending openCodeEnding) {
	messages := agent.Decode[[]struct {
		Info struct {
			ID     string `json:"id"`
			Role   string `json:"role"`
			Finish string `json:"finish"`
		} `json:"info"`
		Parts []block `json:"parts"`
	}](a.get(sessionID, "/message?limit="+strconv.Itoa(steers+1)))
	for _, message := range slices.Backward(messages) {
		if message.Info.Role == "user" {
			if ending.unread < steers {
				ending.unread++
				a.call(http.MethodDelete, sessionID, "/message/"+url.PathEscape(message.Info.ID))
			}
			continue
		}
		ending.atLimit = message.Info.Finish == "length"
		for _, part := range message.Parts {
			if part.Type == "text" {
				ending.text = part.Text
			}
		}
		break
	}
	return ending
}

// input gives the arguments of a call, or nil. OpenCode records them while it is already asking about the call.
func (a *openCodeAPI) input(sessionID, callID string) jsontext.Value {
	for deadline := time.Now().Add(openCodeClient.Timeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		// Steers may have come after the message that has the call.
		for _, message := range agent.Decode[[]struct {
			Parts []struct {
				CallID string `json:"callID"`
				State  struct {
					Status string         `json:"status"`
					Input  jsontext.Value `json:"input"`
				} `json:"state"`
			} `json:"parts"`
		}](a.get(sessionID, "/message?limit=10")) {
			for _, part := range message.Parts {
				if part.CallID == callID && part.State.Status != "pending" {
					return part.State.Input
				}
			}
		}
	}
	return nil
}
