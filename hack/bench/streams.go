package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store"
	"bobbin.dev/bobbin/timeline/api"
	"bobbin.dev/bobbin/timeline/client"
)

// flood has threads print as fast as they can, and gives how many units a second reached the store. The
// time runs until status shows every turn as done.
func (r *rig) flood(prefix string, threads, units int, orders string) float64 {
	release := r.gated(prefix, threads, orders)
	began := time.Now()
	release()
	r.await(threads, idle)
	return float64(threads*units) / time.Since(began).Seconds()
}

func perSecond(rate float64) string { return fmt.Sprintf("%.0f,000/s", rate/1000) }

func tokenDeltas(r *rig) {
	limit := r.insertRate(500, 10)
	r.provider("puppet", 4, 25)
	small, large := r.flood("s", 100, 4000, "count 4000"), r.flood("l", 100, 40000, "count 40000")
	row("Token deltas, 100 threads, SQLite", perSecond(large), perSecond(limit)+": the store alone, 50 rows of 10 a commit", large/limit)
	row("Ten times the deltas", fmt.Sprintf("%.1f times the time", 10*small/large), "12 allowed", 10*small/large/12)
}

func unmergeableEvents(r *rig) {
	database := "SQLite"
	if r.postgres != nil {
		database = "PostgreSQL"
	}
	batched, single := r.insertRate(500, 1), r.insertRate(1, 1)
	r.provider("puppet", 4, 25)
	rate := r.flood("t", 100, 6000, "items 3000")
	row("Events that cannot be merged, 100 threads, "+database, perSecond(rate), perSecond(batched)+": the store alone, 500 rows a commit", rate/batched)
	row("The same", "", fmt.Sprintf("%.0f/s: the store alone, a commit for each", single), rate/single)
}

func tokenToFollower(r *rig) {
	const threads, tokens = 200, 750
	r.provider("puppet", 8, 25)
	release := r.gated("t", threads, fmt.Sprint("stamp ", tokens, " 20"))
	following, stop := context.WithCancel(r.ctx)
	reader, delays := must(client.New(following, r.Config, client.Options{})), make([][]time.Duration, threads)
	var attached, followers sync.WaitGroup
	for i := range threads {
		attached.Add(1)
		caughtUp := sync.OnceFunc(attached.Done)
		followers.Go(func() {
			defer caughtUp()
			// It ends with the context. One that failed has too few delays.
			_ = reader.Events(following, r.namespace, fmt.Sprint("t", i), api.Query{Follow: true}, client.Handler{
				CaughtUp: func() error { caughtUp(); return nil },
				Event: func(e event.Event) error {
					for word := range strings.FieldsSeq(e.Delta) {
						printed, _ := strconv.ParseInt(word, 10, 64)
						delays[i] = append(delays[i], time.Since(time.UnixMicro(printed)))
					}
					return nil
				},
			})
		})
	}
	attached.Wait()
	before := r.storeSize()
	release()
	r.await(threads, idle)
	time.Sleep(time.Second)
	stop()
	followers.Wait()
	all := slices.Concat(delays...)
	if len(all) != threads*tokens {
		panic(fmt.Sprintf("the followers got %d of %d tokens", len(all), threads*tokens))
	}
	row("Token to follower, 200 threads at 50 tokens/s", "p99 "+ms(quantile(all, 0.99))+", median "+ms(quantile(all, 0.5)), "25 ms allowed", quantile(all, 0.99).Seconds()/0.025)
	const line = `{"jsonrpc":"2.0","method":"thread/delta","params":{"threadId":"thr_1234567890123","deltas":[{"kind":"item.textDelta","key":{"channel":"message"},"channel":"agentMessage","text":"1798839956000000 "}]}}`
	stored := float64(r.storeSize()-before) / threads / tokens
	row("Store size of that stream", fmt.Sprintf("%.0f bytes a token", stored), fmt.Sprintf("%d on the wire", len(line)+1), stored/float64(len(line)+1))
}

// storeSize is that of a backup, which has no log and no free pages.
func (r *rig) storeSize() int64 {
	live, copied := must(store.OpenSQLite(r.ctx, filepath.Join(r.DataDir, "bobbin.db"))), filepath.Join(r.Dir, "size.db")
	defer live.Close()
	defer os.Remove(copied)
	check(live.Backup(r.ctx, copied))
	return must(os.Stat(copied)).Size()
}

func memory(r *rig) {
	const idleThreads, streaming = 9000, 1000
	r.provider("echo", 4, 25)
	r.provider("puppet", 10, 100)
	r.threads("idle", idleThreads, "echo", prompt, v1alpha1.PhaseIdle)
	r.gated("live", streaming, "count 100000 100")()
	peak := 0.0
	for range 20 {
		time.Sleep(time.Second)
		peak = max(peak, r.metric("process_resident_memory_bytes")/(1<<20))
	}
	row("Manager with 10,000 Threads, 1,000 of them streaming", fmt.Sprintf("%.0f MiB", peak), "300 MiB allowed", peak/300)
}
