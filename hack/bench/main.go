// Command bench measures Bobbin through its real path, on a dev cluster, beside the limits of the same
// machine in the same run. It prints a Markdown table.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"bobbin.dev/bobbin/hack/devcluster"
	"bobbin.dev/bobbin/hack/postgres"
	"bobbin.dev/bobbin/test/harness"
)

type benchmark struct {
	name     string
	postgres bool
	run      func(*rig)
}

var benchmarks = []benchmark{
	{name: "latency", run: createToReady},
	{name: "burst", run: burst},
	{name: "follow", run: tokenToFollower},
	{name: "deltas", run: tokenDeltas},
	{name: "events", run: unmergeableEvents},
	{name: "postgres", run: unmergeableEvents, postgres: true},
	{name: "memory", run: memory},
	{name: "commands", run: commands},
	{name: "changes", run: changes},
}

func main() {
	only := flag.String("only", "", "The benchmarks to run, with commas between them. The default is all.")
	profiles := flag.String("pprof", "", "A loopback address at which the manager serves Go profiles meanwhile.")
	flag.Parse()
	log.SetLogger(logr.Discard())
	fmt.Println("| Work | Bobbin | Beside | Ratio |\n|---|---|---|---|")
	for _, b := range benchmarks {
		if *only == "" || slices.Contains(strings.Split(*only, ","), b.name) {
			if err := b.onOwnCluster(devcluster.Options{ManagerArgs: []string{"--pprof-bind-address", *profiles}}); err != nil {
				fmt.Fprintf(os.Stderr, "%s: %v\n", b.name, err)
				os.Exit(1)
			}
		}
	}
}

// onOwnCluster keeps a benchmark from paying for what another left.
func (b benchmark) onOwnCluster(options devcluster.Options) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Minute)
	defer cancel()
	var server *postgres.Server
	if b.postgres {
		server = must(postgres.New(ctx, must(devcluster.FindRoot())))
		defer func() { check(server.Remove()) }()
		options.ManagerEnv = []string{"BOBBIN_POSTGRES_DSN=" + must(server.NewDatabase(ctx))}
	}
	cluster := must(harness.New(ctx, options))
	defer func() {
		cancel() // An open watch would hold up the API server's shutdown.
		check(cluster.Stop())
	}()
	b.run(newRig(ctx, cluster, server))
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
