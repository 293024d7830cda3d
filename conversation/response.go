package conversation

import (
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// Response is a person's answer to an agent's request.
type Response struct {
	By string
	// Decision answers an approval. Deny refuses any request.
	Decision string
	// Reason goes with a denial.
	Reason  string
	Answers map[string]protocol.Answer
	Value   jsontext.Value
	Stored  bool
}
