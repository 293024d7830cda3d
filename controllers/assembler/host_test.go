package assembler

import (
	"context"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/controllers/peers"
	"bobbin.dev/bobbin/store"
)

var _ = It("confines a panic to its claim, and does not show its value", func(ctx context.Context) {
	opened, err := store.OpenSQLite(ctx, filepath.Join(GinkgoT().TempDir(), "store.db"))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(opened.Close)
	failures := make(chan string, 100)
	engine := &Engine{Store: opened, ClaimChanged: func(claim store.Claim, state ClaimState) {
		if state.Failure != "" {
			failures <- claim.Name + ": " + state.Failure
		}
	}}
	engine.Join(peers.New(opened, logr.Discard()))
	DeferCleanup(engine.Stop)
	place := func(name string, observe func(View)) {
		claim, err := opened.CreateClaim(ctx, store.Claim{Namespace: "ns", Name: name})
		Expect(err).NotTo(HaveOccurred())
		record := store.Record{ID: store.NewThreadID(), Namespace: "ns", Name: name, UID: name, Claim: name}
		Expect(opened.CommitUnplaced(ctx, record, store.ThreadChange{ID: record.ID})).To(Succeed())
		engine.Open(claim, true)
		engine.Host("ns", name).Sync(record.ID, &Intent{Name: name, Observe: observe})
	}

	place("broken", func(View) { panic("a secret") })
	Eventually(failures, time.Minute).Should(Receive(And(HavePrefix("broken: "), Not(ContainSubstring("a secret")))))
	views := make(chan View, 100)
	place("sound", func(view View) { views <- view })
	Eventually(views, time.Minute).Should(Receive(HaveField("Claim", "sound")))
})
