package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/store"
	"bobbin.dev/bobbin/test/puppet/record"
)

// Get reads an object.
func Get[T any, P interface {
	*T
	client.Object
}](n *Namespace, name string) P {
	ginkgo.GinkgoHelper()
	object := P(new(T))
	gomega.Expect(n.Client.Get(n.ctx, client.ObjectKey{Name: name}, object)).To(gomega.Succeed())
	return object
}

// Status reads a Thread's status.
func (n *Namespace) Status(thread string) v1alpha1.ThreadStatus {
	ginkgo.GinkgoHelper()
	return Get[v1alpha1.Thread](n, thread).Status
}

// Condition returns the condition of a type, or an empty one if the status lacks it.
func Condition(status v1alpha1.CommonStatus, kind string) metav1.Condition {
	if condition := meta.FindStatusCondition(status.Conditions, kind); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

// Settled waits until a Thread is settled at its current generation.
func (n *Namespace) Settled(name string) v1alpha1.ThreadStatus {
	ginkgo.GinkgoHelper()
	var thread *v1alpha1.Thread
	gomega.Eventually(func() bool {
		thread = Get[v1alpha1.Thread](n, name)
		return thread.Status.ObservedGeneration == thread.Generation && meta.IsStatusConditionTrue(thread.Status.Conditions, v1alpha1.ConditionSettled)
	}).Should(gomega.BeTrue(), "Thread %s did not settle", name)
	return thread.Status
}

// Ready is Settled for a Thread that must then be Ready.
func (n *Namespace) Ready(name string) v1alpha1.ThreadStatus {
	ginkgo.GinkgoHelper()
	status := n.Settled(name)
	gomega.Expect(Condition(status.CommonStatus, v1alpha1.ConditionReady)).To(gomega.HaveField("Status", metav1.ConditionTrue))
	return status
}

// Reason waits until a Thread's Ready condition has a reason, and gives the condition's message.
func (n *Namespace) Reason(name, reason string) string {
	ginkgo.GinkgoHelper()
	var ready metav1.Condition
	gomega.Eventually(func() metav1.Condition {
		ready = Condition(n.Status(name).CommonStatus, v1alpha1.ConditionReady)
		return ready
	}).Should(gomega.HaveField("Reason", reason))
	return ready.Message
}

// ProviderCondition waits until a Provider's condition has a reason at its current generation, and gives its message.
func (n *Namespace) ProviderCondition(name, kind, reason string) string {
	ginkgo.GinkgoHelper()
	var condition metav1.Condition
	gomega.Eventually(func(g gomega.Gomega) {
		provider := Get[v1alpha1.Provider](n, name)
		condition = Condition(provider.Status.CommonStatus, kind)
		g.Expect(condition).To(gomega.And(gomega.HaveField("Reason", reason), gomega.HaveField("ObservedGeneration", provider.Generation)))
	}).Should(gomega.Succeed())
	return condition.Message
}

// Turns gives each turn of a status as "name State" or "name State Reason".
func Turns(status v1alpha1.ThreadStatus) (turns []string) {
	for _, turn := range status.Turns {
		turns = append(turns, strings.TrimSpace(fmt.Sprint(turn.Name, " ", turn.State, " ", turn.Reason)))
	}
	return turns
}

// Interactions lists the namespace's Interactions.
func (n *Namespace) Interactions() []v1alpha1.Interaction {
	ginkgo.GinkgoHelper()
	list := &v1alpha1.InteractionList{}
	gomega.Expect(n.Client.List(n.ctx, list)).To(gomega.Succeed())
	return list.Items
}

// Asked waits until a Thread has an Interaction with no answer.
func (n *Namespace) Asked(thread string) (asked v1alpha1.Interaction) {
	ginkgo.GinkgoHelper()
	open := func(i v1alpha1.Interaction) bool { return i.Spec.ThreadRef.Name == thread && i.Spec.Response == nil }
	gomega.Eventually(n.Interactions).Should(gomega.ContainElement(gomega.Satisfy(open), &asked))
	return asked
}

// TryAnswer sets a response. fields is YAML for all of it but "by", such as "decision: deny".
func (n *Namespace) TryAnswer(interaction, fields string) error {
	return n.TryPatch(&v1alpha1.Interaction{}, interaction, fmt.Sprintf("spec: {response: {by: %q, %s}}", n.User, fields))
}

// Answer waits for a Thread's Interaction, and answers it.
func (n *Namespace) Answer(thread, fields string) {
	ginkgo.GinkgoHelper()
	gomega.Expect(n.TryAnswer(n.Asked(thread).Name, fields)).To(gomega.Succeed())
}

// Pods lists the bridge pods.
func (n *Namespace) Pods() []corev1.Pod {
	ginkgo.GinkgoHelper()
	list := &corev1.PodList{}
	gomega.Expect(n.Client.List(n.ctx, list, client.HasLabels{v1alpha1.LabelProvider})).To(gomega.Succeed())
	return list.Items
}

// Claims lists the volume claims.
func (n *Namespace) Claims() []corev1.PersistentVolumeClaim {
	ginkgo.GinkgoHelper()
	list := &corev1.PersistentVolumeClaimList{}
	gomega.Expect(n.Client.List(n.ctx, list)).To(gomega.Succeed())
	return list.Items
}

// Notes lists the Kubernetes Events as "Reason: note".
func (n *Namespace) Notes() (notes []string) {
	ginkgo.GinkgoHelper()
	list := &eventsv1.EventList{}
	gomega.Expect(n.Client.List(n.ctx, list)).To(gomega.Succeed())
	for _, item := range list.Items {
		notes = append(notes, item.Reason+": "+item.Note)
	}
	return notes
}

// Kill ends a container's first process, as a crash would.
func (n *Namespace) Kill(pod, container string) {
	ginkgo.GinkgoHelper()
	pid, err := n.ContainerPID(n.Name, pod, container)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	gomega.Expect(syscall.Kill(pid, syscall.SIGKILL)).To(gomega.Succeed())
}

// Volume is the folder of a claim.
func (n *Namespace) Volume(claim string) string {
	ginkgo.GinkgoHelper()
	dir, err := n.ClaimDir(n.ctx, n.Name, claim)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return dir
}

// Received gives the requests about a Thread that the puppet has recorded.
func (n *Namespace) Received(thread string) (requests []record.Request) {
	ginkgo.GinkgoHelper()
	status := n.Status(thread)
	all, err := record.Read(filepath.Join(n.Volume(status.Claim), "data"))
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return slices.DeleteFunc(all, func(r record.Request) bool { return r.Fields().ThreadID != status.ThreadID })
}

// Methods returns the method of each request that Received returns.
func (n *Namespace) Methods(thread string) (methods []string) {
	ginkgo.GinkgoHelper()
	for _, request := range n.Received(thread) {
		methods = append(methods, request.Method)
	}
	return methods
}

// Prompts gives the prompts that reached the puppet for a Thread.
func (n *Namespace) Prompts(thread string) (prompts []string) {
	ginkgo.GinkgoHelper()
	for _, request := range n.Received(thread) {
		if input := request.Fields().Input; input != nil {
			prompts = append(prompts, protocol.PromptText(input))
		}
	}
	return prompts
}

// Timeline reads a Thread's events from the store's file.
func (n *Namespace) Timeline(thread string) []event.Event {
	ginkgo.GinkgoHelper()
	return n.TimelineOf(n.Status(thread).ThreadID)
}

// TimelineOf reads the events of a thread id from the store's file.
func (n *Namespace) TimelineOf(threadID string) (events []event.Event) {
	ginkgo.GinkgoHelper()
	id, err := store.ParseThreadID(threadID)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	from := n.OpenStore()
	defer from.Close()
	for e, err := range from.EventsAfter(n.ctx, id, 0) {
		if err != nil {
			ginkgo.Fail(err.Error())
		}
		events = append(events, e)
	}
	return events
}

// OpenStore opens the manager's store beside it. The caller closes it.
func (c *Cluster) OpenStore() *store.Store {
	ginkgo.GinkgoHelper()
	open := store.OpenSQLite
	where := filepath.Join(c.DataDir, "bobbin.db")
	if c.DSN != "" {
		open = store.OpenPostgres
		where = c.DSN
	}
	opened, err := open(context.Background(), where)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return opened
}

// Bodies decodes the events of one type.
func Bodies[T any](events []event.Event, kind event.Type) (bodies []T) {
	ginkgo.GinkgoHelper()
	for _, e := range events {
		if e.Type == kind {
			body, err := event.Decode[T](e)
			gomega.Expect(err).NotTo(gomega.HaveOccurred())
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// Messages gives each of the agent's messages: its closing text, or else what was streamed.
func Messages(events []event.Event) (messages []string) {
	ginkgo.GinkgoHelper()
	places := map[string]int{}
	for _, e := range events {
		completes := e.Type == event.TypeItemCompleted && e.ItemType == event.ItemAgentMessage
		if !completes && e.Type != event.TypeAgentMessageDelta {
			continue
		}
		if _, seen := places[e.ItemID]; !seen {
			places[e.ItemID] = len(messages)
			messages = append(messages, "")
		}
		messages[places[e.ItemID]] += e.Delta
		if completes {
			messages[places[e.ItemID]] = Bodies[event.Item]([]event.Event{e}, e.Type)[0].Text
		}
	}
	return messages
}
