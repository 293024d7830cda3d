package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// insertRate is how many events a second the database alone takes, synced, from 100 threads: with no
// decoding, network or status.
func (r *rig) insertRate(perCommit, perRow int) float64 {
	driver, source, blob := "sqlite", filepath.Join(r.Dir, "limit.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)", "BLOB"
	if r.postgres != nil {
		driver, source, blob = "pgx", must(r.postgres.NewDatabase(r.ctx)), "BYTEA"
	}
	db := must(sql.Open(driver, source))
	defer db.Close()
	must(db.Exec(`DROP TABLE IF EXISTS events; CREATE TABLE events (thread BIGINT, sequence BIGINT, data ` + blob + `, PRIMARY KEY (thread, sequence))`))
	// A statement takes up to 50 rows, which spares PostgreSQL its round trips.
	rows := min(perCommit/perRow, 50)
	var values []string
	for i := range rows {
		values = append(values, fmt.Sprintf("($%d, $%d, $%d)", 3*i+1, 3*i+2, 3*i+3))
	}
	insert := must(db.Prepare(`INSERT INTO events VALUES ` + strings.Join(values, ",")))
	defer insert.Close()
	data, began, written := bytes.Repeat([]byte("x"), 200*perRow), time.Now(), 0
	for time.Since(began) < 2*time.Second {
		tx := must(db.Begin())
		for range perCommit / perRow / rows {
			var args []any
			for range rows {
				written++
				args = append(args, written%100, written, data)
			}
			must(tx.Stmt(insert).Exec(args...))
		}
		check(tx.Commit())
	}
	return float64(written*perRow) / time.Since(began).Seconds()
}
