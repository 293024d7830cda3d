package assembler

import "bobbin.dev/bobbin/assembler/event"

const (
	ruleTurnStartsOnce   = "turn/starts-once"
	ruleTurnSettlesOnce  = "turn/settles-once"
	ruleTurnKnown        = "turn/known"
	ruleItemSettlesOnce  = "item/settles-once"
	ruleOpensBeforeDelta = "item/opens-before-delta"
)

// grammar holds a thread's events to the order that readers rely on.
type grammar struct {
	openTurns, completedTurns table[string, struct{}]
	openItems, settledItems   table[string, struct{}]
}

// broken returns the rule that e breaks, if any.
func (g *grammar) broken(e *event.Event) string {
	switch {
	case e.Type == event.TypeItemStarted:
	case e.Type.CompletesItem():
		if g.settledItems.has(e.ItemID) {
			return ruleItemSettlesOnce
		}
	case e.Type == event.TypeTurnStarted:
		if g.openTurns.has(e.TurnID) || g.completedTurns.has(e.TurnID) {
			return ruleTurnStartsOnce
		}
	case e.Type == event.TypeTurnCompleted:
		if g.completedTurns.has(e.TurnID) {
			return ruleTurnSettlesOnce
		}
		if !g.openTurns.has(e.TurnID) {
			return ruleTurnKnown
		}
	case e.ItemID != "" && !g.openItems.has(e.ItemID):
		return ruleOpensBeforeDelta
	}
	return ""
}

func (g *grammar) record(e *event.Event) {
	switch {
	case e.Type == event.TypeItemStarted:
		g.settledItems.remove(e.ItemID)
		g.openItems.putBounded(e.ItemID, struct{}{}, maxGrammarItems)
	case e.Type.CompletesItem():
		g.openItems.remove(e.ItemID)
		g.settledItems.putBounded(e.ItemID, struct{}{}, maxGrammarItems)
	case e.Type == event.TypeTurnStarted:
		g.openTurns.put(e.TurnID, struct{}{}, 0)
	case e.Type == event.TypeTurnCompleted:
		g.openTurns.remove(e.TurnID)
		g.completedTurns.putBounded(e.TurnID, struct{}{}, maxCompletedTurns)
	}
}
