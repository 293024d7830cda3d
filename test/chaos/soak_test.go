//go:build e2e

package chaos

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// SOAK_SECONDS says for how long. The default only keeps the spec working.
var _ = It("keeps its memory and goroutines flat while Threads and pods come and go", Label("soak"), func(ctx SpecContext) {
	cluster := start(ctx, 0)
	ns := cluster.Namespace()
	ns.Provider("puppet", "pool: {threadsPerPod: 4, maxPods: 2}")
	ns.ProviderOf("own", "puppet", "")
	metrics, samples, threads := []string{"go_memstats_next_gc_bytes", "go_goroutines", "process_open_fds", "process_resident_memory_bytes"}, map[string][]float64{}, 0
	// At least five samples to a quarter, so that its median passes over a short spike.
	for end := time.Now().Add(time.Duration(setting("SOAK_SECONDS", 15)) * time.Second); time.Now().Before(end) || threads < 120; {
		providers := []string{"own", "puppet", "puppet", "puppet", "puppet", "puppet"}
		for i, provider := range providers {
			ns.Thread(fmt.Sprint("t", threads+i), provider, "unattended: true", "count 50 20\nitems 20\napprove make\nusage 5", "count 20 20")
		}
		for range providers {
			ns.Ready(fmt.Sprint("t", threads))
			ns.Delete(&v1alpha1.Thread{}, fmt.Sprint("t", threads))
			threads++
		}
		for _, metric := range metrics {
			samples[metric] = append(samples[metric], Must(harness.Scrape(http.DefaultClient, cluster.MetricsURL, metric)))
		}
	}
	for _, metric := range metrics {
		quarter := len(samples[metric]) / 4
		median := func(from int) float64 {
			return slices.Sorted(slices.Values(samples[metric][from*quarter:][:quarter]))[quarter/2]
		}
		AddReportEntry(metric, fmt.Sprintf("medians by quarter, over %d Threads: %.0f %.0f %.0f %.0f", threads, median(0), median(1), median(2), median(3)))
		Expect(median(3)).To(BeNumerically("<", 1.5*median(1)), metric)
	}
})
