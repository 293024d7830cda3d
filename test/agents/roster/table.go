package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Table is the Markdown that says what each agent can do.
func Table() string {
	var table strings.Builder
	var notes []string
	table.WriteString("| Scenario |")
	for _, a := range All {
		fmt.Fprintf(&table, " %s |", a.Title)
	}
	table.WriteString(" Tested through |\n" + strings.Repeat("|---", len(All)+2) + "|\n")
	for _, scenario := range slices.Concat(ThroughBridge, LikeLive) {
		fmt.Fprintf(&table, "| %s |", scenario)
		for _, a := range All {
			reason := cmp.Or(a.Cannot[scenario], a.NeedNot[scenario])
			if reason != "" && !slices.Contains(notes, reason) {
				notes = append(notes, reason)
			}
			switch note := slices.Index(notes, reason) + 1; {
			case a.Cannot[scenario] != "":
				fmt.Fprintf(&table, " no (%d) |", note)
			case a.NeedNot[scenario] != "":
				fmt.Fprintf(&table, " n/a (%d) |", note)
			default:
				table.WriteString(" yes |")
			}
		}
		fmt.Fprintf(&table, " %s |\n", testedThrough(scenario))
	}
	table.WriteString("\n")
	for i, note := range notes {
		fmt.Fprintf(&table, "%d. %s.\n", i+1, note)
	}
	return table.String()
}

func testedThrough(scenario Scenario) string {
	switch {
	case slices.Contains(LikeLive, scenario):
		return "Threads"
	case slices.Contains(ThroughThreads, scenario):
		return "the bridge, and Threads"
	}
	return "the bridge"
}
