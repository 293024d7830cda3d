package worker_test

import (
	"context"
	"errors"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/proc"
	"bobbin.dev/bobbin/bridgepod/worker"
)

// script answers with its process id.
const script = `while read -r line; do
	id=${line#*\"id\":}; id=${id%%,*}
	case $line in
	*crash*) echo "out of luck" >&2; exit 3;;
	*hang*) ;;
	*refuse*) echo "{\"id\":$id,\"error\":{\"code\":-32601,\"message\":\"no such thing\"}}";;
	*) echo noise; echo "{\"id\":$id,\"result\":$$}";;
	esac
done`

var _ = Describe("A worker", func() {
	var w *worker.Worker
	folder := func(ctx context.Context) string {
		GinkgoHelper()
		pid, err := w.Call(ctx, "pid", nil)
		Expect(err).NotTo(HaveOccurred())
		return "/proc/" + string(pid)
	}
	BeforeEach(func() {
		w = &worker.Worker{Idle: time.Hour, Start: func(stdio link.Stdio) (*exec.Cmd, error) {
			cmd := exec.Command("sh", "-c", script)
			cmd.Stdin = stdio.In
			cmd.Stdout = stdio.Out
			cmd.Stderr = stdio.Err
			return cmd, proc.Start(cmd)
		}}
		DeferCleanup(func(ctx context.Context) { _, _ = w.Call(ctx, "crash", nil) })
	})

	It("stops when idle, and starts again for the next call", func(ctx context.Context) {
		w.Idle = time.Millisecond
		first := folder(ctx)
		Eventually(first, "10s").ShouldNot(BeADirectory())
		Expect(folder(ctx)).NotTo(Equal(first))
	})

	It("outlives a refusal, and says why it died", func(ctx context.Context) {
		first := folder(ctx)
		Expect(w.Call(ctx, "refuse", nil)).Error().To(MatchError(ContainSubstring("no such thing")))
		Expect(folder(ctx)).To(Equal(first))
		_, err := w.Call(ctx, "crash", nil)
		Expect(errors.As(err, &worker.Lost{})).To(BeTrue())
		Expect(err).To(MatchError("the worker ended (exit status 3): out of luck"))
		Expect(folder(ctx)).NotTo(Equal(first))
	})

	It("is replaced once it has left a call unanswered", func(ctx context.Context) {
		first := folder(ctx)
		brief, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
		defer cancel()
		Expect(w.Call(brief, "hang", nil)).Error().To(MatchError(context.DeadlineExceeded))
		Expect(folder(ctx)).NotTo(Equal(first))
		Eventually(first, "10s").ShouldNot(BeADirectory())
	})
})
