package session

// Unsaved gives the thread's state and its saved state, less what a restart may forget or rebuilds from events.
// They are equal after every Take, unless the fingerprint has missed a change.
func (t *Thread) Unsaved() (current, saved string) {
	essence := func(encoded []byte) string {
		var state threadState
		if err := decodeSaved(encoded, &state); err != nil {
			panic(err)
		}
		state.Summary = Summary{summaryFacts: state.Summary.summaryFacts}
		state.Spent.Time = 0
		if s := state.Session; s != nil {
			s.Silence = 0
			s.Unopened = 0
		}
		for _, pending := range state.Calls {
			pending.Age = 0
		}
		return string(encode(&state))
	}
	return essence(encode(&t.state)), essence(t.savedState)
}
