package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/timeline/api"
	"bobbin.dev/bobbin/timeline/client"
)

const followedThreads, followedTokens = 200, 750

func tokenToFollower(r *rig) {
	r.provider("puppet", 8, 25)
	before := r.storeSize()
	r.reportDelays("Token to follower, 200 threads at 50 tokens/s", r.followTokens("shared", func() func() { return func() {} }))
	r.reportSize("Store size of that stream", r.storeSize()-before, followedThreads*followedTokens,
		`{"kind":"item.textDelta","key":{"channel":"message"},"channel":"agentMessage","text":"1798839956000000 "}`)

	r.reportDelays("Token to follower, with the API server off these cores", r.followTokens("apart", r.pauseAPIServer))
}

// pauseAPIServer stands in for one that has a machine of its own. Tokens do not pass through it.
func (r *rig) pauseAPIServer() (resume func()) {
	pid := must(r.APIServerPID())
	check(syscall.Kill(pid, syscall.SIGSTOP))
	return func() { check(syscall.Kill(pid, syscall.SIGCONT)) }
}

func (r *rig) reportDelays(work string, delays []time.Duration) {
	const allowed = 25 * time.Millisecond
	p99 := quantile(delays, 0.99)
	r.report(result{work: work, ours: ms(p99) + " p99, " + ms(quantile(delays, 0.5)) + " median", beside: "25 ms", ratio: over(p99, allowed), atMost: 1})
}

// followTokens gives each token's time from the bridge to its thread's follower.
func (r *rig) followTokens(prefix string, meanwhile func() (end func())) []time.Duration {
	release := r.gated(prefix, followedThreads, fmt.Sprint("stamp ", followedTokens, " 20"))
	following, stop := context.WithCancel(r.ctx)
	reader, delays := must(client.New(following, r.Config, client.Options{})), make([][]time.Duration, followedThreads)
	var attached, served, followers sync.WaitGroup
	for i := range followedThreads {
		attached.Add(1)
		served.Add(1)
		caughtUp, complete := sync.OnceFunc(attached.Done), sync.OnceFunc(served.Done)
		followers.Go(func() {
			defer caughtUp()
			defer complete()
			// It ends with the context. One that failed has too few delays.
			_ = reader.Events(following, r.namespace, fmt.Sprint(prefix, i), api.Query{Follow: true}, client.Handler{
				CaughtUp: func() error { caughtUp(); return nil },
				Event: func(e event.Event) error {
					for word := range strings.FieldsSeq(e.Delta) {
						printed, _ := strconv.ParseInt(word, 10, 64)
						delays[i] = append(delays[i], time.Since(time.UnixMicro(printed)))
					}
					if len(delays[i]) >= followedTokens {
						complete()
					}
					return nil
				},
			})
		})
	}
	attached.Wait()
	end := meanwhile()
	release()
	served.Wait()
	end()
	r.reach(prefix, followedThreads, v1alpha1.PhaseIdle)
	stop()
	followers.Wait()
	all := slices.Concat(delays...)
	if len(all) != followedThreads*followedTokens {
		panic(fmt.Sprintf("the followers got %d of %d tokens", len(all), followedThreads*followedTokens))
	}
	return all
}
