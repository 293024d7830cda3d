package threads

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"os"
	"regexp"
	"slices"
	"syscall"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/assembler/event"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// This file spells version 1 out, and uses nothing of package stream, so that it does not change with it.

const (
	headerV1     = 33
	runStartedV1 = 1
)

type recordV1 struct {
	// rest is the header after the offset: the time, the pause and the kind.
	rest, data []byte
}

func readSegmentV1(path string) (records []recordV1) {
	GinkgoHelper()
	content, found := bytes.CutPrefix(Must(os.ReadFile(path)), []byte("BOBBINJ\x01"))
	Expect(found).To(BeTrue())
	for len(content) > 0 {
		end := headerV1 + binary.BigEndian.Uint32(content[4:])
		records = append(records, recordV1{content[16:headerV1], content[headerV1:end]})
		content = content[end:]
	}
	return records
}

// appendTo gives the record another offset and thread, and leaves the rest as it was recorded.
func (r recordV1) appendTo(frame []byte, offset uint64, thread string) []byte {
	data := regexp.MustCompile(`thr_\w+`).ReplaceAllLiteral(r.data, []byte(thread))
	body := slices.Concat(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, uint32(len(data))), offset), r.rest, data)
	return append(binary.BigEndian.AppendUint32(frame, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli))), body...)
}

// dialAs freezes a pod's sidecar, and opens a stream in its place.
func dialAs(ctx context.Context, pod *corev1.Pod) *websocket.Conn {
	GinkgoHelper()
	sidecar := Must(cluster.ContainerPID(ns.Name, pod.Name, "sidecar"))
	Expect(syscall.Kill(sidecar, syscall.SIGSTOP)).To(Succeed())
	DeferCleanup(syscall.Kill, sidecar, syscall.SIGKILL)
	token := Must(cluster.Clientset.CoreV1().ServiceAccounts(ns.Name).CreateToken(ctx, "default", &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{"pods.bobbin.dev"}, BoundObjectRef: &authenticationv1.BoundObjectReference{Kind: "Pod", Name: pod.Name, UID: pod.UID},
	}}, metav1.CreateOptions{}))
	roots := x509.NewCertPool()
	Expect(roots.AppendCertsFromPEM([]byte(pod.Annotations["bobbin.dev/manager-ca"]))).To(BeTrue())
	socket, _, err := websocket.Dial(ctx, cluster.PodURL+"/pod/stream", &websocket.DialOptions{ //nolint:bodyclose // The socket owns the body.
		HTTPClient: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "manager.bobbin.dev"}}},
		HTTPHeader: http.Header{"Authorization": {"Bearer " + token.Status.Token}},
	})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { _ = socket.CloseNow() })
	return socket
}

// The journal is that of a released sidecar. Its puppet counts to 40, runs commands, spells a secret, prints
// a line that is too long and ends its turn. Then it is killed, and a second run starts.
var _ = It("takes the stream of a pod of format version 1, and answers in that format", func(ctx SpecContext) {
	records := readSegmentV1("testdata/journal-1.seg")
	records = records[1+slices.IndexFunc(records, func(r recordV1) bool { return bytes.Contains(r.data, []byte("turn.open")) }):]
	records = records[:1+slices.IndexFunc(records, func(r recordV1) bool { return r.rest[16] == runStartedV1 })]
	var second struct {
		Run string `json:"run"`
	}
	Expect(json.Unmarshal(records[len(records)-1].data, &second)).To(Succeed())

	ns.Provider("puppet", "")
	ns.Thread("job", "puppet", "", "begun\nhang")
	socket := dialAs(ctx, harness.Get[corev1.Pod](ns, midTurn("job")))
	write := func(frame []byte) { Expect(socket.Write(ctx, websocket.MessageBinary, frame)).To(Succeed()) }
	read := func() []byte {
		_, frame, err := socket.Read(ctx)
		return Must(frame, err)
	}
	write([]byte(`H{"version":1,"acknowledged":1,"run":"` + second.Run + `","secrets":["sk-0123456789abcdef"]}`))
	var welcome struct {
		Cursor uint64 `json:"cursor"`
	}
	Expect(json.Unmarshal(bytes.TrimPrefix(read(), []byte("W")), &welcome)).To(Succeed())
	Expect(welcome.Cursor).To(BeNumerically(">", 1))

	frame := []byte("R")
	offset := welcome.Cursor
	thread := ns.Status("job").ThreadID
	for _, record := range records {
		offset++
		frame = record.appendTo(frame, offset, thread)
	}
	write(binary.BigEndian.AppendUint64([]byte("B"), uint64(len(frame))))
	write(frame)
	write([]byte(`S["sk-0123456789abcdef","a-later-value"]`))
	var answers [][]byte
	Eventually(func() [][]byte { answers = append(answers, read()); return answers }).Should(ContainElements(
		binary.BigEndian.AppendUint64([]byte("A"), offset),
		MatchRegexp(`^C\{"run":"%s","number":\d+,"line":\{.*"method":"initialize".*\}\}$`, second.Run),
	))

	Expect(ns.Ready("job").Usage.InputTokens).To(BeEquivalentTo(7))
	events := ns.Timeline("job")
	Expect(streamed(events)).To(Equal(counted(40) + "sk-[masked]"))
	Expect(harness.Messages(events)).To(Equal([]string{"begun", counted(40), "sk-[masked]", "done"}))
	Expect(harness.Bodies[event.SystemError](events, event.TypeSystemError)).To(ContainElement(HaveField("Code", "provider_line_dropped")))
}, SpecTimeout(harness.Patience))
