package threads

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

func lifecycle(thread string) []event.Interaction {
	return harness.Bodies[event.Interaction](ns.Timeline(thread), event.TypeInteraction)
}

const question = `ask {"kind":"user_question","questions":[{"id":"q","prompt":"Which?","multiSelect":false,"allowFreeText":false,"options":[{"value":"a","label":"A"},{"value":"b","label":"B"}]}]}`

var _ = Describe("Interactions", func() {
	It("shows what is asked, survives a restart and a deletion, takes one answer, and is cleaned up", func(ctx SpecContext) {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "approve rm -r build\napprove git push")
		first := ns.Asked("job")
		Expect(first.Spec.Request).To(And(HaveField("Type", v1alpha1.InteractionApproval), HaveField("Subject.Raw", ContainSubstring("rm -r build"))))
		Expect(ns.Reason("job", "AwaitingInput")).To(ContainSubstring(first.Name))
		restartManager(ctx)
		ns.Delete(&v1alpha1.Interaction{}, first.Name)
		Expect(ns.Asked("job").Name).To(Equal(first.Name))

		bea := ns.As("bea", "bobbin-approver")
		Expect(bea.TryAnswer(first.Name, "stored: true")).To(MatchError(ContainSubstring("only a Secret request")))
		Expect(bea.TryPatch(&v1alpha1.Interaction{}, first.Name, "spec: {request: {summary: harmless}}")).To(MatchError(ContainSubstring("only response")))
		Expect(bea.TryPatch(&v1alpha1.Interaction{}, first.Name, "spec: {request: {subject: {command: ls}}}")).To(MatchError(ContainSubstring("only response")))
		Expect(bea.TryPatch(&v1alpha1.Interaction{}, first.Name, "spec: {response: {decision: deny, by: cal}}")).To(MatchError(ContainSubstring("by: bea")))
		cluster.KillManager()
		Expect(bea.TryAnswer(first.Name, "decision: allow_once")).To(Succeed())
		Expect(bea.TryAnswer(first.Name, "decision: deny")).To(MatchError(ContainSubstring("final")))
		Expect(cluster.StartManager(ctx)).To(Succeed())
		bea.Answer("job", "decision: deny")

		ns.Ready("job")
		Expect(harness.Messages(ns.Timeline("job"))).To(Equal([]string{"allowed", "denied"}))
		Expect(lifecycle("job")).To(HaveExactElements(HaveField("Status", "pending"), HaveField("By", "bea"), HaveField("Status", "pending"), HaveField("By", "bea")))
		Eventually(ns.Interactions).Should(BeEmpty())
	})

	It("gives a Thread editor no way to approve", func(ctx SpecContext) {
		ns.Provider("puppet", "maxPermissionMode: accept-edits")
		ann := ns.As("ann", "bobbin-thread-editor")
		ann.Thread("job", "puppet", "permissionMode: full", "approve make deploy")
		asked := ns.Asked("job")
		ns.Reason("job", "AwaitingInput")
		Expect(ns.Status("job").PermissionMode).To(Equal(v1alpha1.PermissionAcceptEdits))
		Expect(ann.TryAnswer(asked.Name, "decision: allow_once")).To(Satisfy(apierrors.IsForbidden))
		Expect(ann.Client.Delete(ctx, &asked)).To(Satisfy(apierrors.IsForbidden))
		Expect(ann.TryPatch(&v1alpha1.Provider{}, "puppet", "spec: {maxPermissionMode: full}")).To(Satisfy(apierrors.IsForbidden))
		Expect(ann.Client.Status().Patch(ctx, harness.Get[v1alpha1.Thread](ns, "job"), client.RawPatch(types.MergePatchType, []byte("{}")))).To(Satisfy(apierrors.IsForbidden))
		Expect(ann.TryFollowUp("job", v1alpha1.Turn{Name: "x", Prompt: "x", By: "bea"})).To(MatchError(ContainSubstring("by: ann")))
		forged := &v1alpha1.Interaction{ObjectMeta: metav1.ObjectMeta{Name: "forged"}, Spec: asked.Spec}
		Expect(ns.Client.Create(ctx, forged)).To(MatchError(ContainSubstring("only Bobbin")))
		Expect(ns.Received("job")[1].Fields().Options.PermissionMode).To(Equal("accept-edits"))
	})

	It("can forbid approving one's own prompt", func() {
		ns.Provider("puppet", "forbidSelfApproval: true")
		ann := ns.As("ann", "bobbin-thread-editor", "bobbin-approver")
		ann.Thread("job", "puppet", "", "approve anonymous")
		Expect(ns.Reason("job", "NotOffered")).To(ContainSubstring(`"by"`))
		ann.FollowUp("job", v1alpha1.Turn{Name: "mine", Prompt: "approve make deploy"})
		name := ns.Asked("job").Name
		Eventually(func() error { return ann.TryAnswer(name, "decision: allow_once") }).Should(MatchError(ContainSubstring("own prompt")))
		ns.Answer("job", "decision: allow_once")
		Expect(ns.Ready("job").LastMessage).To(Equal("allowed"))
	})

	DescribeTable("decides by mode, and denies the rest at once when unattended", func(mode string, want ...string) {
		ns.Provider("puppet", "maxPermissionMode: full")
		ns.Thread("job", "puppet", "{unattended: true, permissionMode: "+mode+"}", `edit inside.txt
edit ../outside.txt
sh ln -s .. up; echo linked
edit up/through-a-link.txt
approve make
ask {"kind":"approval","availableDecisions":["allow_once","deny"],"reason":null,"subject":{"kind":"plan","itemId":"p","plan":"Do it.","planFilePath":null}}`)
		ns.Ready("job")
		Expect(harness.Messages(ns.Timeline("job"))).To(Equal([]string{want[0], want[1], "linked", want[2], want[3], `{"decision":"deny"}`}))
		Expect(lifecycle("job")).To(And(HaveLen(5), HaveEach(HaveField("Reason", ContainSubstring(mode)))))
	},
		Entry(nil, "accept-edits", "allowed", "denied", "denied", "denied"),
		Entry(nil, "auto", "allowed", "allowed", "allowed", "allowed"),
		Entry(nil, "full", "allowed", "allowed", "allowed", "allowed"),
	)

	It("checks an answer against its question", func() {
		ns.Provider("puppet", "maxPermissionMode: full")
		ns.Thread("job", "puppet", "permissionMode: full", question)
		name := ns.Asked("job").Name
		for _, wrong := range []string{"decision: allow_once", "answers: [{id: other, selected: [a]}]", "answers: [{id: q, selected: [c]}]", "answers: [{id: q, selected: [a, b]}]", "answers: [{id: q, text: mine}]"} {
			Expect(ns.TryAnswer(name, wrong)).To(Satisfy(apierrors.IsInvalid), wrong)
		}
		ns.Answer("job", "answers: [{id: q, selected: [b]}]")
		Expect(ns.Ready("job").LastMessage).To(MatchJSON(`{"kind":"user_answer","answers":{"q":{"selected":["b"]}}}`))
	})

	It("carries a plugin's request, and a secret's without its value", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", `ask {"kind":"provider-puppet/form","title":"Fill in","data":{"fields":1}}
ask {"kind":"secret","requestKey":"k","title":"Token","prompt":"Paste it","secretName":"NPM_TOKEN"}`)
		Expect(ns.Asked("job").Spec.Request.Plugin.Data).To(Equal(`{"fields":1}`))
		ns.Answer("job", `value: '{"ok":true}'`)
		Eventually(func() *v1alpha1.KeyRef { return ns.Asked("job").Spec.Request.Secret }).ShouldNot(BeNil())
		ns.Secret("requested-puppet-npm-token", map[string]string{"value": "very-private"})
		ns.Answer("job", "stored: true")
		ns.Ready("job")
		Expect(harness.Messages(ns.Timeline("job"))).To(HaveExactElements(MatchJSON(`{"kind":"request_answer","value":{"ok":true}}`), MatchJSON(`{"kind":"secret","stored":true}`)))
	})

	It("denies a request that nobody answers in time", func() {
		ns.Provider("puppet", "timeouts: {interaction: 1s}")
		ns.Thread("job", "puppet", "", "approve make")
		Expect(ns.Ready("job").LastMessage).To(Equal("denied"))
		Expect(lifecycle("job")[1].Status).To(Equal("expired"))
	})

	It("closes a pending approval on an interrupt, and starts the next turn (F13)", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "approve make\nhang")
		ns.Asked("job")
		ns.FollowUp("job", v1alpha1.Turn{Name: "stop", Action: v1alpha1.ActionInterrupt})
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "fresh"})
		Expect(ns.Ready("job").LastMessage).To(Equal("fresh"))
		Expect(lifecycle("job")[1].Status).To(Equal("interrupted"))
		Eventually(ns.Interactions).Should(BeEmpty())
	})
})
