package conversation

// Usage counts tokens in the same way for every agent: input includes what was cached, and output
// includes reasoning.
type Usage struct {
	InputTokens       int64 `json:"inputTokens,omitzero"`
	CachedInputTokens int64 `json:"cachedInputTokens,omitzero"`
	OutputTokens      int64 `json:"outputTokens,omitzero"`
	// Cost is what the agent reported.
	Cost     float64 `json:"cost,omitzero"`
	Currency string  `json:"currency,omitzero"`
}

// TotalTokens is input and output together.
func (u Usage) TotalTokens() int64 { return u.InputTokens + u.OutputTokens }

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.CachedInputTokens += other.CachedInputTokens
	u.OutputTokens += other.OutputTokens
	u.Cost += other.Cost
	if other.Currency != "" {
		u.Currency = other.Currency
	}
}
