package bridgepod_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"bobbin.dev/bobbin/bridgepod/stream"
	. "bobbin.dev/bobbin/test/expect"
)

const lineSize = 280

// startCounting returns a pod whose manager keeps no output, and sends each record's count of lines.
func startCounting(b *testing.B, bridge string) (*pod, <-chan int) {
	RegisterTestingT(b)
	p := newPod(b, bridge)
	counts := make(chan int, 1024)
	p.onRecord = func(record stream.Record) {
		if record.Kind == stream.KindOutput {
			counts <- bytes.Count(record.Data, []byte("\n"))
		}
	}
	return p.start(), counts
}

// BenchmarkStdoutToStream carries lines from a bridge, through the journal and TLS, to a manager.
func BenchmarkStdoutToStream(b *testing.B) {
	line := strings.Repeat("x", lineSize-1)
	for _, writer := range []struct{ name, script string }{
		{"batched", "yes " + line + " | head -n %d"},
		{"write-per-line", "i=0; while [ $i -lt %d ]; do echo " + line + "; i=$((i+1)); done"},
	} {
		b.Run(writer.name, func(b *testing.B) {
			p, counts := startCounting(b, shellBridge)
			b.SetBytes(lineSize)
			b.ResetTimer()
			p.sh(fmt.Sprintf(writer.script, b.N))
			for seen := 0; seen < b.N; {
				seen += <-counts
			}
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "lines/s")
			b.ReportMetric(memory(p.sidecarProcess, "VmRSS")+memory(p.shimProcess, "VmRSS"), "resident-MiB")
			b.ReportMetric(memory(p.sidecarProcess, "RssAnon")+memory(p.shimProcess, "RssAnon"), "private-MiB")
			usage := p.sidecarProcess.Kill().Wait("20s").Command.ProcessState
			b.ReportMetric(float64(usage.UserTime()+usage.SystemTime())/float64(b.N), "sidecar-cpu-ns/line")
		})
	}
}

// BenchmarkIdleRoundTrip times a command to a quiet bridge and its answer back.
func BenchmarkIdleRoundTrip(b *testing.B) {
	p, counts := startCounting(b, "#!/bin/sh\nexec cat\n")
	var total time.Duration
	for b.Loop() {
		time.Sleep(time.Millisecond)
		began := time.Now()
		p.sh("ping")
		<-counts
		total += time.Since(began)
	}
	b.ReportMetric(float64(total)/float64(b.N), "ns/op")
}

func memory(session *gexec.Session, field string) float64 {
	_, rest, _ := strings.Cut(string(Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", session.Command.Process.Pid)))), field+":")
	var kibibytes float64
	Must(fmt.Sscan(rest, &kibibytes))
	return kibibytes / 1024
}
