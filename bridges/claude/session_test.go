package main

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
	"bobbin.dev/bobbin/test/agents/bridgetest"
	"bobbin.dev/bobbin/test/agents/roster"
)

var _ = Describe("A Claude Code session", func() {
	var rig *bridgetest.Rig
	var t *bridgetest.Thread
	BeforeEach(func() {
		rig = bridgetest.NewAgentRig(roster.Claude, newBridge())
		t = rig.NewThread(nil).Start()
	})

	It("puts its plan up for review, and still asks once that is approved", func() {
		rig.Options.PromptMode = protocol.PromptModePlan
		t.Run("[[say thinking]]")
		planFile := regexp.MustCompile(regexp.QuoteMeta(rig.Dir) + `[-./\w]*/plans/[-\w]+\.md`).FindString(strings.Join(rig.Model.Requests(), ""))
		turn := t.Run("[[write "+planFile+"|Write the file.]][[tool ExitPlanMode|{}]][[write done.txt|x]]", bridgetest.Allow, bridgetest.Allow)
		Expect(turn.Asked).To(HaveExactElements(HaveField("Subject.Plan", HavePrefix("Write the file.")), HaveField("Subject.Kind", protocol.SubjectFileChange)))
		Expect(filepath.Join(t.Cwd, "done.txt")).To(BeAnExistingFile())
	})

	It("lets a turn end without a background command that takes long, and wakes when that ends", func() {
		rig.Options.ProviderOptions = map[string]jsontext.Value{"backgroundWait": jsontext.Value(`"1s"`)}
		turn := t.Run("[[serve until test -e go; do sleep 0.1; done]][[say started]][[say it ended]]", bridgetest.Allow)
		Expect(turn.Of(protocol.KindItemOpen)).To(ContainElement(HaveField("Item.Type", protocol.ItemBackgroundTask)))
		Expect(turn.Closed(protocol.ItemBackgroundTask)).To(BeEmpty())

		roster.WriteFiles(t.Cwd, map[string]string{"go": ""})
		turn = t.Finish()
		Expect(turn.Closed(protocol.ItemBackgroundTask)).To(ConsistOf(HaveField("Item.TaskStatus", "completed")))
		Expect(turn.Text()).To(Equal("it ended"))
	})

	It("makes one message of an answer that went on after the output limit", func() {
		turn := t.Run("[[break limit once]][[say The first half, ]][[say and the second.]]")
		Expect(turn.Text()).To(Equal("The first half, and the second."))
		Expect(turn.Of(protocol.KindTextClose)).To(HaveLen(1))
	})

	It("shows the source that a change to a notebook's cell removes", func() {
		roster.WriteFiles(t.Cwd, map[string]string{"a.ipynb": `{"cells": [{"id": "one", "cell_type": "code", "source": ["x = 1\n", "y = 2"]}]}`})
		s := newSession(&agent.Thread{Build: protocol.Build{Cwd: t.Cwd}})
		Expect(s.editCell("a.ipynb", toolInput{CellID: "one", EditMode: "delete"})).To(And(
			HaveField("OldText", HaveValue(Equal("x = 1\ny = 2"))), HaveField("NewText", HaveValue(BeEmpty()))))
	})

	It("lists each model once, and takes its aliases too", func() {
		var list protocol.ModelListResult
		Expect(rig.Request(protocol.MethodModelList, protocol.ModelListParams{EnvVars: rig.Options.EnvVars}, &list)).To(Succeed())
		names := map[string]bool{}
		for _, model := range list.Models {
			names[model.DisplayName] = true
		}
		Expect(names).To(HaveLen(len(list.Models)))
		Expect(list.Models).To(ContainElement(HaveField("IsDefault", true)))
		Expect(list.SelectedOnlyModels).To(ContainElements(HaveField("ID", "default"), HaveField("ID", "opus"), HaveField("ID", "haiku")))
	})

	It("names the path that a padded one stands for", func() {
		outside := filepath.Join(rig.Dir, "outside.txt")
		Expect(t.Run("[[write  "+outside+"|x]]", bridgetest.Deny).Closed(protocol.ItemFileChange)).To(
			ConsistOf(HaveField("Item.Changes", ConsistOf(HaveField("Path", outside)))))
	})

	It("is reopened for another model, with its history", func() {
		t.Run("[[say first]]")
		rig.Options.Model = "haiku"
		Expect(t.Run("[[history]]").Text()).To(Equal("History: (say first)"))
		Expect(rig.Model.Requests()).To(ContainElement(MatchRegexp(`"model":"[^"]*haiku`)))

		t.ProviderThreadID = "../elsewhere"
		Expect(t.Resume()).To(HaveField("Code", protocol.CodeSessionNotRestorable))
	})
})
