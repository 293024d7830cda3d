package session

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// savedForm lets through whatever a bridge has sent, and gives equal values equal bytes.
var savedForm = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true), jsonv1.FormatDurationAsNano(true))

// encode is for this package's own types, which always have an encoding.
func encode(value any) []byte {
	data, err := json.Marshal(value, savedForm)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", value, err))
	}
	return data
}

func decodeSaved(saved []byte, into any) error {
	if len(saved) == 0 {
		return nil
	}
	return json.Unmarshal(saved, into, savedForm)
}
