//go:build e2e

package chaos

import (
	"database/sql"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

// A failover to a standby that was behind takes commits from under a running manager.
var _ = It("shows a gap, and sends nothing again, when PostgreSQL loses its latest commits", Label("failover"), func(ctx SpecContext) {
	cluster := start(ctx, 1)
	db := must(sql.Open("pgx", cluster.DSN))
	defer db.Close()
	eachTable := func(statements string) {
		const tables = "claims, claim_states, commands, threads, turns, folds, chunks"
		script := "BEGIN; LOCK " + tables + ";"
		for table := range strings.SplitSeq(tables, ", ") {
			script += fmt.Sprintf(statements, table)
		}
		must(db.ExecContext(ctx, script+"COMMIT"))
	}
	ns := cluster.Namespace()
	ns.Provider("puppet", "")
	ns.Thread("job", "puppet", "", "count 100000 20")
	ns.Reason("job", "AgentWorking")

	eachTable("CREATE TABLE standby_%[1]s AS TABLE %[1]s;")
	Eventually(ns.Status).WithArguments("job").Should(HaveField("LastSequence", BeNumerically(">", len(ns.Timeline("job")))))
	eachTable("DELETE FROM %[1]s; INSERT INTO %[1]s OVERRIDING SYSTEM VALUE TABLE standby_%[1]s;")

	Expect(harness.Turns(ns.Settled("job"))).To(ConsistOf("t1 Failed OutcomeUnknown"))
	Expect(harness.Bodies[event.SystemError](ns.Timeline("job"), event.TypeSystemError)).To(ContainElement(HaveField("Code", "history_gap")))
	ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "still here"})
	Expect(ns.Ready("job").LastMessage).To(Equal("still here"))
	Expect(ns.Prompts("job")).To(HaveLen(2))
})
