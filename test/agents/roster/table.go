package roster

import (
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
	for _, scenario := range Scenarios {
		fmt.Fprintf(&table, "| %s |", scenario)
		for _, a := range All {
			reason := a.Cannot[scenario]
			if reason == "" {
				table.WriteString(" yes |")
				continue
			}
			if !slices.Contains(notes, reason) {
				notes = append(notes, reason)
			}
			fmt.Fprintf(&table, " no (%d) |", slices.Index(notes, reason)+1)
		}
		if slices.Contains(ThroughThreads, scenario) {
			table.WriteString(" the bridge, and Threads |\n")
		} else {
			table.WriteString(" the bridge |\n")
		}
	}
	table.WriteString("\n")
	for i, note := range notes {
		fmt.Fprintf(&table, "%d. %s.\n", i+1, note)
	}
	return table.String()
}
