package modelserver

// Every whole reply uses these tokens. CachedTokens are among the InputTokens, and a reply that
// reasons uses ThinkingTokens beside its OutputTokens.
const (
	InputTokens    = 100
	CachedTokens   = 20
	OutputTokens   = 10
	ThinkingTokens = 30
)

// Usage counts tokens. Input includes Cached, and Output includes Thinking.
type Usage struct{ Input, Cached, Output, Thinking int }

// promptUsage is what is known before the model has written anything.
var promptUsage = Usage{Input: InputTokens, Cached: CachedTokens}

func (r reply) usage() Usage {
	usage := promptUsage
	if r.thought != "" {
		usage.Thinking = ThinkingTokens
	}
	usage.Output = OutputTokens + usage.Thinking
	return usage
}

// Call is one accepted request, with the usage that its response has reported so far.
type Call struct {
	Model string
	// Body is the request's.
	Body string
	Usage
}

// Ledger returns the accepted requests so far. It needs Record.
func (s *Server) Ledger() (calls []Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range s.ledger {
		calls = append(calls, *call)
	}
	return calls
}

// Requests returns the bodies of the Ledger's requests.
func (s *Server) Requests() (bodies []string) {
	for _, call := range s.Ledger() {
		bodies = append(bodies, call.Body)
	}
	return bodies
}

// Total adds up the usage of calls.
func Total(calls []Call) (total Usage) {
	for _, call := range calls {
		total.Input += call.Input
		total.Cached += call.Cached
		total.Output += call.Output
		total.Thinking += call.Thinking
	}
	return total
}

// enter adds a request to the ledger, and returns the function that sets its usage.
func (s *Server) enter(model string, body []byte) func(Usage) {
	if !s.Record {
		return func(Usage) {}
	}
	call := &Call{Model: model, Body: string(body)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ledger = append(s.ledger, call)
	return func(usage Usage) {
		s.mu.Lock()
		defer s.mu.Unlock()
		call.Usage = usage
	}
}
