package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bobbin.dev/bobbin/store"
)

// storeSize is that of a backup, which has no log and no free pages.
func (r *rig) storeSize() int64 {
	live, copied := must(store.OpenSQLite(r.ctx, filepath.Join(r.DataDir, "bobbin.db"))), filepath.Join(r.Dir, "size.db")
	defer live.Close()
	defer os.Remove(copied)
	check(live.Backup(r.ctx, copied))
	return must(os.Stat(copied)).Size()
}

// reportSize compares what the store gained with the lines of some deltas, each sent a number of times.
func (r *rig) reportSize(work string, gained int64, times int, deltas ...string) {
	const envelope = `{"jsonrpc":"2.0","method":"thread/delta","params":{"threadId":"thr_1234567890123","deltas":[]}}` + "\n"
	stored := float64(gained) / float64(times*len(deltas))
	wire := float64(len(envelope)) + float64(len(strings.Join(deltas, "")))/float64(len(deltas))
	r.report(result{work: work, ours: fmt.Sprintf("%.0f bytes a delta", stored), beside: fmt.Sprintf("%.0f on the wire", wire), ratio: stored / wire, atMost: 0.5})
}
