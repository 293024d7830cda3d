package packaging

import (
	"context"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// allocated is all the memory that the manager has taken since its start, freed or not.
func allocated() float64 {
	GinkgoHelper()
	bytes, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^go_memstats_alloc_bytes_total (\S+)`).FindStringSubmatch(scrape())[1], 64)
	Expect(err).NotTo(HaveOccurred())
	return bytes
}

var _ = Describe("The manager, among thousands of pods that are not Bobbin's", func() {
	It("never receives them, nor lists any Secret or ConfigMap", func(ctx context.Context) {
		const pods, size = 2000, 32 << 10
		ns := cluster.Namespace()
		ns.Provider("echo", "")
		afterRestart := func(thread string) float64 {
			cluster.StopManager()
			Expect(cluster.StartManager(ctx)).To(Succeed())
			ns.Thread(thread, "echo", "", "hello")
			ns.Ready(thread)
			return allocated()
		}
		alone := afterRestart("alone")

		var creators errgroup.Group
		creators.SetLimit(8)
		for i := range pods {
			creators.Go(func() error {
				return cluster.Client.Create(ctx, &corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "foreign-" + strconv.Itoa(i), Annotations: map[string]string{"ballast": strings.Repeat("x", size)}},
					Spec:       corev1.PodSpec{NodeName: "elsewhere", Containers: []corev1.Container{{Name: "app", Image: "app"}}},
				})
			})
		}
		Expect(creators.Wait()).To(Succeed())
		Expect(afterRestart("crowded") - alone).To(BeNumerically("<", pods*size/2))

		selectors := map[string][]string{}
		for line := range strings.Lines(read(auditLog)) {
			var request struct {
				URI    string `json:"requestURI"`
				Object struct {
					Resource string `json:"resource"`
				} `json:"objectRef"`
			}
			Expect(json.Unmarshal([]byte(line), &request)).To(Succeed())
			uri, err := url.Parse(request.URI)
			Expect(err).NotTo(HaveOccurred())
			selectors[request.Object.Resource] = append(selectors[request.Object.Resource], uri.Query().Get("labelSelector"))
		}
		Expect(selectors["pods"]).To(HaveEach(v1alpha1.LabelProvider))
		Expect(selectors["persistentvolumeclaims"]).To(HaveEach(v1alpha1.LabelProvider))
		Expect(selectors).NotTo(Or(HaveKey("secrets"), HaveKey("configmaps")))
	})
})
