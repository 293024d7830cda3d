package main

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// page times Chromium from a blank tab to a thread's rows, beside the page with no thread open.
func page(r *rig) {
	r.provider("puppet", 1, 8)
	r.threads("small", 1, "puppet", "items 50", v1alpha1.PhaseIdle)
	r.threads("large", 1, "puppet", "items 50000", v1alpha1.PhaseIdle)
	ui := r.program("kubectl-bobbin", "ui")
	output := must(ui.StdoutPipe())
	check(ui.Start())
	address := strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))
	origin, _, _ := strings.Cut(address, "#")

	chromium := must(exec.CommandContext(r.ctx, filepath.Join(r.Root, "hack", "chromium.sh")).Output())
	ctx, closeBrowser := chromedp.NewExecAllocator(r.ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(strings.TrimSpace(string(chromium))), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))...)
	defer closeBrowser()
	ctx, _ = chromedp.NewContext(ctx)
	check(chromedp.Do(ctx, chromedp.Navigate(address)))
	load := func(route, shown string) time.Duration {
		var times []time.Duration
		for range 7 {
			check(chromedp.Do(ctx, chromedp.Navigate("about:blank")))
			times = append(times, timed(func() {
				check(chromedp.Do(ctx, chromedp.Navigate(origin+route), chromedp.WaitVisible(chromedp.CSS(shown))))
			}))
		}
		return quantile(times, 0.5)
	}
	empty := load("#/new", ".composer")
	for _, thread := range [][2]string{{"small0", "100"}, {"large0", "100,000"}} {
		took := load("#/threads/"+r.namespace+"/"+thread[0], ".rows .row:last-child")
		r.report(result{work: "The page, with a thread of " + thread[1] + " events", ours: ms(took), beside: ms(empty) + ": with no thread", ratio: over(took, empty)})
	}
}
