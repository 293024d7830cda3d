// Openai serves inference and voice from an OpenAI-compatible endpoint, which OPENAI_BASE_URL and
// OPENAI_API_KEY name. It is an artifact for a Provider's services, and runs no agent.
package main

import (
	"bytes"
	"context"
	"errors"
	"mime/multipart"
	"net/textproto"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

func main() {
	api := endpoint{baseURL: strings.TrimSpace(os.Getenv("OPENAI_BASE_URL")), key: strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))}
	bridge := kit.New(protocol.Capabilities{})
	kit.Handle(bridge, hostentry.MethodComplete, api.complete)
	kit.Handle(bridge, hostentry.MethodTranscribe, api.transcribe)
	bridge.Main()
}

type object = map[string]any

// complete leaves the reasoning effort out, since models that do not reason refuse it.
func (e endpoint) complete(ctx context.Context, p hostentry.CompleteParams) (hostentry.Result, error) {
	body, err := protocol.Marshal(object{
		"model":           p.Model,
		"messages":        []object{{"role": "user", "content": p.Prompt}},
		"response_format": object{"type": "json_schema", "json_schema": object{"name": "result", "strict": true, "schema": p.OutputSchema}},
	})
	if err != nil {
		return hostentry.Result{}, err
	}
	var reply struct {
		Choices []struct {
			Message struct {
				Content string `json:"content"`
			} `json:"message"`
		} `json:"choices"`
	}
	result := e.post(ctx, p.Call, "/chat/completions", "application/json", body, &reply)
	if !result.OK {
		return result, nil
	}
	if len(reply.Choices) > 0 {
		// Some servers leave the model's Markdown fence around the value.
		result.Value = jsontext.Value(strings.TrimPrefix(strings.Trim(reply.Choices[0].Message.Content, "` \r\n"), "json"))
	}
	if !result.Value.IsValid() {
		return hostentry.Failure(hostentry.InvalidResponse, "the model did not answer with JSON"), nil
	}
	return result, nil
}

func (e endpoint) transcribe(ctx context.Context, p hostentry.TranscribeParams) (hostentry.Result, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	err := form.WriteField("model", p.Model)
	if p.Prompt != nil {
		err = errors.Join(err, form.WriteField("prompt", *p.Prompt))
	}
	file, partErr := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", p.Filename)}, "Content-Type": {p.MimeType},
	})
	if partErr == nil {
		_, partErr = file.Write(p.Audio)
	}
	if err := errors.Join(err, partErr, form.Close()); err != nil {
		return hostentry.Result{}, err
	}
	var reply struct {
		Text *string `json:"text"`
	}
	result := e.post(ctx, p.Call, "/audio/transcriptions", form.FormDataContentType(), body.Bytes(), &reply)
	if !result.OK {
		return result, nil
	} else if reply.Text == nil {
		return hostentry.Failure(hostentry.InvalidResponse, "the answer has no text"), nil
	}
	result.Text = *reply.Text
	return result, nil
}
