package main

import (
	"os"
	"strings"
	"time"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

const fakeAgentVar = "FAKE_ACP_AGENT"

// The test program doubles as an agent that bends ACP in the ways that some real ones do.
func init() {
	if behaviour := os.Getenv(fakeAgentVar); behaviour != "" {
		runFakeAgent(behaviour)
		os.Exit(0)
	}
}

func runFakeAgent(behaviour string) {
	write := func(message agent.Object) { os.Stdout.Write(append(agent.Encode(message), '\n')) }
	update := func(fields agent.Object) {
		write(agent.Object{"method": "session/update", "params": agent.Object{"update": fields}})
	}
	say := func(text string) {
		update(agent.Object{"sessionUpdate": "agent_message_chunk", "content": agent.Object{"type": "text", "text": text}})
	}
	var running protocol.Message
	for lines := protocol.NewLineReader(os.Stdin); ; {
		line, err := lines.Next()
		if err != nil {
			return
		}
		m, _ := protocol.ParseMessage(line)
		reply := func(to protocol.Message, result agent.Object) { write(agent.Object{"id": to.ID, "result": result}) }
		switch prompt := string(m.Params); {
		case m.Method == "initialize":
			os.Stdout.WriteString("starting up\n")
			reply(m, agent.Object{"protocolVersion": 1, "agentCapabilities": agent.Object{"loadSession": behaviour == "loads"}})
		case m.Method == "session/new":
			reply(m, agent.Object{"sessionId": "s1"})
		case m.Method == "session/load":
			say("replayed before the answer")
			reply(m, agent.Object{})
			time.Sleep(replayQuiet / 10)
			say("replayed after the answer")
		case m.Method == "session/cancel":
			reply(running, agent.Object{"stopReason": "end_turn"})
		case m.IsResponse():
			say(string(m.Result))
			reply(running, agent.Object{"stopReason": "end_turn"})
		case strings.Contains(prompt, "hang"):
			running = m
			say("working")
		case strings.Contains(prompt, "swap"):
			running = m
			call := func(path string) agent.Object {
				return agent.Object{"toolCallId": "c", "kind": "edit", "locations": []agent.Object{{"path": path}}}
			}
			for i, path := range []string{"inside", "/outside"} {
				options := []agent.Object{{"optionId": "always", "kind": "allow_always"}, {"optionId": "once", "kind": "allow_once"}}
				write(agent.Object{"id": i, "method": "session/request_permission", "params": agent.Object{"toolCall": call(path), "options": options}})
				if i == 0 {
					_, _ = lines.Next()
				}
			}
		case strings.Contains(prompt, "novel"):
			update(agent.Object{"sessionUpdate": "something_new"})
			fallthrough
		default:
			say(strings.Join(append([]string{"args"}, os.Args[1:]...), " "))
			reply(m, agent.Object{"stopReason": "end_turn"})
		}
	}
}
