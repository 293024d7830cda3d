package store

import (
	"database/sql"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/pressly/goose/v3"

	. "bobbin.dev/bobbin/test/expect"
)

// expectStatesRepaired fills the empty database db as format version 2 did, and then opens it as a store.
func expectStatesRepaired(db *sql.DB, dialect goose.Dialect, folder string, open func() *Store) {
	GinkgoHelper()
	Must(Must(newMigrator(db, dialect, folder)).UpTo(ctx, 2))
	const (
		kept  = `"hash":"h","ordinal":2,"headline":"nul \u0000 <é> \"state\":\"\"","attempt":18446744073709551615`
		ended = `"endedAt":"2026-01-02T03:04:05Z"`
		held  = `"state":"Held","reason":"HistoryLost","message":"the store lost history, so this may have run already; add a Continue entry to run it"`
		over  = `"state":"Completed","reason":"HistoryLost","message":"the store lost history, so this was not acted on",` + ended
	)
	turn := func(action, outcome string) []byte {
		return fmt.Appendf(nil, `{"action":%q,%s,%s}`, action, kept, outcome)
	}
	id := NewThreadID()
	insert := func(name string, data []byte) {
		Must(db.Exec(`INSERT INTO turns (thread, name, data) VALUES ($1, $2, $3)`, id, name, data))
	}
	sound := turn("Prompt", `"state":"Failed",`+ended)
	insert("sound", sound)
	wanted := []any{Equal(sound)}
	for action, outcome := range map[string]string{"Prompt": held, "Steer": held, "Compact": held, "ClearGoal": held, "Interrupt": over, "Continue": over} {
		insert(action, turn(action, `"state":"","reason":"HistoryLost","message":"the store lost this turn's history",`+ended))
		wanted = append(wanted, And(MatchJSON(turn(action, outcome)), ContainSubstring("18446744073709551615")))
	}
	Expect(db.Close()).To(Succeed())

	Expect(open().Turns(ctx, id)).To(ConsistOf(wanted...))
}
