package store

import "github.com/klauspost/compress/s2"

// dictionary lets a chunk of one or two events compress. Stored chunks point into its text, so that
// can never change; other words need another form of chunk.
var dictionary = s2.MakeDict([]byte(dictionaryText), nil)

// dictionaryText has the event format's types and skeletons, with each text after its length as in a chunk.
const dictionaryText = "\x15client/turn/requested\x13system/turn/settled\x1csystem/interaction/lifecycle\x0esystem/session\x18system/workspace/updated" +
	"\x0fthread/identity\x0cturn/started\x13turn/input/accepted\x14turn/mainRun/updated\x11turn/diff/updated\x0eturn/completed" +
	"\x1citem/backgroundTask/progress\x18item/delegation/progress\x16item/toolCall/progress\x12provider/unhandled\x10provider/warning" +
	"\x1bprovider/rateLimits/updated\x19thread/tokenUsage/updated\x21thread/contextWindowUsage/updated" +
	"\x18item/reasoning/textDelta\x1fitem/reasoning/summaryTextDelta\x21item/commandExecution/outputDelta\x17item/agentMessage/delta" +
	"\x0citem/started\x0eitem/completed\x0cagentMessage\x09reasoning\x08toolCall\x09completed\x10commandExecution\x07pending\x10commandExecution\x09completed" +
	`{"name":"","action":"Prompt","clientRequestId":"creq_","prompt":"","permissionMode":"accept-edits"}` +
	`{"providerId":"","rawType":"","rawEvent":{"jsonrpc":"2.0","method":"","params":{"message":{"type":"","threadId":"thr_` +
	`{"rateLimits":{"providerId":"","status":"allowed","kind":"subscription-window","windows":[{"providerKey":"","label":"","status":"allowed",` +
	`"resetsAtMs":}],"reachedReason":null,"overageStatus":null,"overageReason":null}}` +
	`{"tokenUsage":{"total":{"totalTokens":,"inputTokens":,"cachedInputTokens":,"cacheReadInputTokens":,"cacheWriteInputTokens":,"outputTokens":,` +
	`"reasoningOutputTokens":0},"last":{"totalTokens":0},"modelContextWindow":` +
	`{"contextWindowUsage":{"usedTokens":null,"modelContextWindow":null,"estimated":false}},"estimated":true}}` +
	`{"item":{"type":"fileChange","id":"","changes":[{"path":"/bobbin/volume/","kind":"update","diff":"--- a/\n+++ b/\n@@ -"}],"approvalStatus":null` +
	`{"item":{"type":"fileRead","id":"","path":"","cmd":"{"item":{"type":"search","id":"","mode":"content","query":"` +
	`{"item":{"type":"planSteps","id":"","steps":[{"step":"","status":"pending"},"parentToolCallId":"` +
	`{"item":{"type":"toolCall","id":"s1-i","tool":"","server":"","arguments":{"","result":"","error":"` +
	`{"item":{"type":"reasoning","id":"s1-i","summary":[],"content":[]}}` +
	`{"item":{"type":"agentMessage","id":"s1-i","text":""}}` +
	`{"item":{"type":"commandExecution","id":"s1-i","command":"/bin/bash -lc ","cwd":"","approvalStatus":null,"status":"pending"}}` +
	`","approvalStatus":null,"aggregatedOutput":"","exitCode":0,"durationMs":,"status":"completed",` +
	`"presentation":{"label":{"pending":"Running command","completed":"Ran command"},"icon":{"glyph":"Terminal"},"title":"","detail":"","suppress":true}}}` +
	`","presentation":{"label":{"pending":"Responding","completed":"Responded"},"icon":{"glyph":"MessageSquare"}}}}` +
	`","presentation":{"label":{"pending":"Thinking","completed":"Thought"},"icon":{"glyph":"Brain"}}}}`
