package share_test

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/store/share"
)

func TestShare(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Share")
}

var _ = Describe("A pool of 10 bytes", func() {
	var (
		pool  *share.Pool[string, string]
		loads chan string
	)
	BeforeEach(func() {
		pool = share.NewPool[string, string](10, time.Hour)
		loads = make(chan string, 100)
	})
	// get asks for a value that is its own key. The channel gets the function that releases it.
	get := func(ctx context.Context, key string, evict func()) <-chan func() {
		got := make(chan func(), 1)
		go func() {
			defer close(got)
			value, release, err := pool.Get(ctx, key, evict, func() (string, int, error) {
				loads <- key
				return key, len(key), nil
			})
			if err == nil && value == key {
				got <- release
			}
		}()
		return got
	}

	It("loads a value once while it is held, even one over its limit", func(ctx SpecContext) {
		first := <-get(ctx, "more than ten", nil)
		second := <-get(ctx, "more than ten", nil)
		Expect(loads).To(HaveLen(1))
		first()
		second()
		Expect(<-get(ctx, "more than ten", nil)).NotTo(BeNil())
		Expect(loads).To(HaveLen(2))
	})

	It("has a further value wait for room, but not a reader of one that it holds", func(ctx SpecContext) {
		release := <-get(ctx, "aaaaaa", nil)
		<-loads
		waiting := get(ctx, "bbbbbb", nil)
		<-loads
		(<-get(ctx, "aaaaaa", nil))()
		Expect(waiting).NotTo(Receive())
		release()
		Expect(<-waiting).NotTo(BeNil())
	})

	It("evicts a slow reader for one that waits", func(ctx SpecContext) {
		pool = share.NewPool[string, string](10, time.Millisecond)
		evicted := make(chan bool)
		release := <-get(ctx, "aaaaaa", func() { close(evicted) })
		waiting := get(ctx, "bbbbbb", nil)
		<-evicted
		release()
		Expect(<-waiting).NotTo(BeNil())
	})

	It("goes on after a load fails, or a waiting reader gives up", func(ctx SpecContext) {
		_, _, err := pool.Get(ctx, "a", nil, func() (string, int, error) { return "", 0, errors.New("no disk") })
		Expect(err).To(MatchError("no disk"))
		Expect(<-get(ctx, "aaaaaa", nil)).NotTo(BeNil())
		ended, end := context.WithCancel(ctx)
		end()
		Expect(<-get(ended, "bbbbbb", nil)).To(BeNil())
		Expect(<-get(ctx, "c", nil)).NotTo(BeNil())
	})
})
