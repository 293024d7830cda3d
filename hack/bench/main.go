// Command bench measures Bobbin through its real path, on a dev cluster, beside the limits of the same
// machine in the same run. It prints a Markdown table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"bobbin.dev/bobbin/test/harness"
)

var benchmarks = []struct {
	name     string
	replicas int
	run      func(*rig)
}{
	{"latency", 0, createToReady},
	{"burst", 0, burst},
	{"follow", 0, tokenToFollower},
	{"deltas", 0, tokenDeltas},
	{"events", 0, unmergeableEvents},
	{"postgres", 1, unmergeableEvents},
	{"memory", 0, memory},
	{"commands", 0, commands},
	{"changes", 0, changes},
}

func main() {
	only := flag.String("only", "", "The benchmarks to run, with commas between them. The default is all.")
	flag.Parse()
	log.SetLogger(logr.Discard())
	fmt.Println("| Work | Bobbin | Beside | Ratio |\n|---|---|---|---|")
	for _, benchmark := range benchmarks {
		if *only == "" || slices.Contains(strings.Split(*only, ","), benchmark.name) {
			if err := run(benchmark.replicas, benchmark.run); err != nil {
				fmt.Fprintf(os.Stderr, "%s: %v\n", benchmark.name, err)
				os.Exit(1)
			}
		}
	}
}

// run gives a benchmark a cluster of its own, so that none pays for what another left.
func run(replicas int, benchmark func(*rig)) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Minute)
	defer cancel()
	cluster, err := harness.NewReplicated(ctx, replicas)
	if err != nil {
		return err
	}
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
		cancel() // An open watch would hold up the API server's shutdown.
		err = errors.Join(err, cluster.Stop())
	}()
	benchmark(newRig(ctx, cluster))
	return nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func row(work, ours, beside string, ratio float64) {
	fmt.Printf("| %s | %s | %s | %.2f |\n", work, ours, beside, ratio)
}

func quantile(times []time.Duration, q float64) time.Duration {
	slices.Sort(times)
	return times[int(q*float64(len(times)-1))]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
