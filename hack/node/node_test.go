package node_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

var _ = Describe("the stand-in node", func() {
	const namespace = "default"
	ctx := context.Background()
	var kube client.Client
	BeforeEach(func() {
		var err error
		kube, err = client.New(cluster.Config, client.Options{})
		Expect(err).NotTo(HaveOccurred())
	})

	create := func(object client.Object, name, manifest string) {
		GinkgoHelper()
		Expect(yaml.UnmarshalStrict([]byte(manifest), object)).To(Succeed())
		object.SetNamespace(namespace)
		object.SetName(name)
		Expect(kube.Create(ctx, object)).To(Succeed())
	}
	run := func(name, spec string) func() (*corev1.Pod, error) {
		GinkgoHelper()
		create(&corev1.Pod{}, name, "spec:"+strings.ReplaceAll(spec, "\n", "\n  "))
		return func() (*corev1.Pod, error) {
			return cluster.Clientset.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
		}
	}
	remove := func(name string) {
		GinkgoHelper()
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		Expect(kube.Delete(ctx, pod)).To(Succeed())
		Eventually(func() error { return kube.Get(ctx, client.ObjectKeyFromObject(pod), pod) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}
	logOf := func(pod, container string) func() (string, error) {
		return func() (string, error) { return cluster.ContainerLog(namespace, pod, container) }
	}
	inPhase := func(phase corev1.PodPhase) OmegaMatcher { return HaveField("Status.Phase", phase) }
	withContainer := func(matchers ...OmegaMatcher) OmegaMatcher {
		return HaveField("Status.ContainerStatuses", ContainElement(And(matchers...)))
	}
	waiting := func(reason string) OmegaMatcher {
		return HaveField("State.Waiting", And(Not(BeNil()), HaveField("Reason", reason)))
	}
	lastEnded := func(matchers ...OmegaMatcher) OmegaMatcher {
		return HaveField("LastTerminationState.Terminated", And(Not(BeNil()), And(matchers...)))
	}

	It("gives a container its variables and no others", func() {
		create(&corev1.Secret{}, "env", "stringData: {KEY: /work/secret}")
		create(&corev1.ConfigMap{}, "env", "data: {COLOUR: red}")
		pod := run("env", `
restartPolicy: Never
volumes: [{name: work, emptyDir: {}}]
containers:
- name: c
  image: any
  command: [env]
  volumeMounts: [{name: work, mountPath: /work}]
  envFrom: [{prefix: S_, secretRef: {name: env}}, {secretRef: {name: absent, optional: true}}]
  env:
  - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: KEY, valueFrom: {secretKeyRef: {name: env, key: KEY}}}
  - {name: COLOUR, valueFrom: {configMapKeyRef: {name: env, key: COLOUR}}}
  - {name: NONE, valueFrom: {secretKeyRef: {name: env, key: none, optional: true}}}
  - {name: BOTH, value: "$(POD):$(KEY)"}
  - {name: DIR, value: /work/x}`)
		Eventually(pod).Should(inPhase(corev1.PodSucceeded))
		log, err := logOf("env", "c")()
		Expect(err).NotTo(HaveOccurred())
		Expect(strings.Split(strings.TrimSpace(log), "\n")).To(ConsistOf(
			"S_KEY=/work/secret", "POD=env", "KEY=/work/secret", "COLOUR=red", "BOTH=env:/work/secret", "HOSTNAME=env",
			MatchRegexp(`^DIR=/tmp/bobbin-\d+/\d+/work/x$`), HavePrefix("PATH="+filepath.Join(cluster.Root, ".tools/agents/bin:"))))
	})

	It("starts in order, stops sidecars last, and keeps a claim's folder until the claim goes", func() {
		claim := &corev1.PersistentVolumeClaim{}
		create(claim, "order", "spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}")
		const mount = "image: any, volumeMounts: [{name: v, mountPath: /v, subPath: sub}]"
		pod := run("order", `
volumes: [{name: v, persistentVolumeClaim: {claimName: order}}]
initContainers:
- {name: init, `+mount+`, command: [sh, -c, "sleep 0.1; echo init >>/v/order"]}
- {name: side, `+mount+`, restartPolicy: Always, command: [sh, -c, "trap 'echo side >>/v/order; exit' TERM; echo up; sleep 600 & wait"]}
containers:
- {name: main, `+mount+`, workingDir: /v, command: [sh, -c, "trap 'sleep 0.1; echo main >>order; exit' TERM; cat order; sleep 600 & wait"]}`)
		Eventually(pod).Should(HaveField("Status.Conditions", ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", corev1.ConditionTrue)))))
		Eventually(logOf("order", "main")).Should(Equal("init\n"))
		Eventually(logOf("order", "side")).Should(Equal("up\n"))
		dir, err := cluster.ClaimDir(ctx, namespace, "order")
		Expect(err).NotTo(HaveOccurred())

		remove("order")
		Expect(os.ReadFile(filepath.Join(dir, "sub", "order"))).To(BeEquivalentTo("init\nmain\nside\n"))
		Expect(kube.Delete(ctx, claim)).To(Succeed())
		Eventually(dir).ShouldNot(BeAnExistingFile())
	})

	It("waits for a missing Secret, mounts a pod-bound token, and refreshes files", func() {
		pod := run("files", `
volumes:
- name: p
  projected: {sources: [{secret: {name: late, optional: true}}, {serviceAccountToken: {path: token, audience: bobbin}}]}
containers:
- name: c
  image: any
  envFrom: [{secretRef: {name: late}}]
  volumeMounts: [{name: p, mountPath: /p}]
  command: [sh, -c, "printf %s /p; exec sleep 600"]`)
		Eventually(pod).Should(withContainer(waiting("CreateContainerConfigError")))
		secret := &corev1.Secret{}
		create(secret, "late", "stringData: {a: one, b: two}")
		var dir string
		Eventually(func() string { dir, _ = logOf("files", "c")(); return dir }).ShouldNot(BeEmpty())

		token, err := os.ReadFile(filepath.Join(dir, "token"))
		Expect(err).NotTo(HaveOccurred())
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: string(token), Audiences: []string{"bobbin"}}}
		Expect(kube.Create(ctx, review)).To(Succeed())
		Expect(review.Status.User.Extra).To(HaveKeyWithValue("authentication.kubernetes.io/pod-name", ConsistOf("files")))

		secret.Data = map[string][]byte{"a": []byte("changed")}
		Expect(kube.Update(ctx, secret)).To(Succeed())
		Eventually(os.ReadFile).WithArguments(filepath.Join(dir, "a")).Should(BeEquivalentTo("changed"))
		Eventually(func() error { _, err := os.Stat(filepath.Join(dir, "b")); return err }).Should(MatchError(os.ErrNotExist))
		remove("files")
		Eventually(dir).ShouldNot(BeAnExistingFile())
	})

	It("backs off a crashing container, and reports its last words", func() {
		pod := run("crash", `
containers: [{name: c, image: any, terminationMessagePolicy: FallbackToLogsOnError, command: [sh, -c, "echo broken >&2; exit 3"]}]`)
		Eventually(pod).Should(withContainer(waiting("CrashLoopBackOff"), HaveField("RestartCount", BeNumerically(">=", 2)),
			lastEnded(HaveField("ExitCode", int32(3)), HaveField("Message", "broken\n"), HaveField("FinishedAt.Time", Not(BeZero())))))
		remove("crash")
	})

	It("kills every process of a container, even one in its own session, and reports an OOM kill", func() {
		pod := run("oom", `
containers: [{name: c, image: any, command: [sh, -c, "(setsid env -i sleep 600 & echo $!); exec sleep 600"]}]`)
		Eventually(pod).Should(inPhase(corev1.PodRunning))
		Eventually(logOf("oom", "c")).Should(HaveSuffix("\n"))
		log, _ := logOf("oom", "c")()
		orphan, err := strconv.Atoi(strings.TrimSpace(log))
		Expect(err).NotTo(HaveOccurred())
		main, err := cluster.ContainerPID(namespace, "oom", "c")
		Expect(err).NotTo(HaveOccurred())

		Expect(syscall.Kill(main, syscall.SIGKILL)).To(Succeed())
		Eventually(pod).Should(withContainer(HaveField("Ready", true), lastEnded(HaveField("ExitCode", int32(137)), HaveField("Reason", "Error"))))
		Expect(filepath.Join("/proc", strconv.Itoa(orphan))).NotTo(BeAnExistingFile())

		Expect(cluster.OOMKill(namespace, "oom", "c")).To(Succeed())
		Eventually(pod).Should(withContainer(lastEnded(HaveField("Reason", "OOMKilled"))))
		remove("oom")
	})

	It("kills a container that outstays its grace period", func() {
		run("stubborn", `
terminationGracePeriodSeconds: 1
containers: [{name: c, image: any, command: [sh, -c, "trap '' TERM; echo up; sleep 600"]}]`)
		Eventually(logOf("stubborn", "c")).Should(Equal("up\n"))
		remove("stubborn")
		Expect(cluster.ContainerPID(namespace, "stubborn", "c")).Error().To(HaveOccurred())
	})

	It("finds an image's program in bin/, and stops the sidecars of a finished pod", func() {
		pod := run("job", `
restartPolicy: Never
initContainers: [{name: side, image: any, restartPolicy: Always, command: [sleep, "600"]}]
containers: [{name: c, image: any, command: [/from-image]}]`)
		Eventually(pod).Should(inPhase(corev1.PodSucceeded))
		Expect(logOf("job", "c")()).To(Equal("from bin\n"))
	})

	It("says why a pod cannot start", func() {
		create(&corev1.PersistentVolumeClaim{}, "classless", "spec: {storageClassName: absent, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
		unbound := run("unbound", `
volumes: [{name: v, persistentVolumeClaim: {claimName: classless}}]
containers: [{name: c, image: any, command: [env]}]`)
		Eventually(run("image", `
containers: [{name: c, image: "registry.invalid:5000/agent:1", command: [env]}]`)).Should(withContainer(waiting("ErrImagePull")))
		Eventually(run("program", `
containers: [{name: c, image: any, command: [/absent]}]`)).Should(withContainer(lastEnded(HaveField("Reason", "StartError"))))
		Eventually(run("init", `
restartPolicy: Never
initContainers: [{name: i, image: any, command: ["false"]}]
containers: [{name: c, image: any, command: [env]}]`)).Should(And(inPhase(corev1.PodFailed), withContainer(waiting("PodInitializing"))))
		Eventually(unbound).Should(HaveField("Status.Conditions", ContainElement(HaveField("Reason", corev1.PodReasonUnschedulable))))
	})

	It("is never given a pod that Pod Security refuses", func() {
		restricted, err := cluster.NewNamespace(ctx)
		Expect(err).NotTo(HaveOccurred())
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: restricted, Name: "p"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "any", Command: []string{"sleep", "600"}}}},
		}
		Expect(kube.Create(ctx, pod)).To(MatchError(ContainSubstring("violates PodSecurity")))
	})
})
