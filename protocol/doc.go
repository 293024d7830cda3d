// Package protocol holds the Provider Bridge Protocol (version 2, delta grammar 3): JSON-RPC 2.0
// between a runtime and a bridge, one message a line.
//
// Values are read leniently and written strictly. The struct tags are the schema: a field tagged
// omitzero or omitempty may be left out but is never null, and any other field is always written.
// [Unmarshal] takes what it can; [DecodeParams] refuses what a real bridge would.
package protocol
