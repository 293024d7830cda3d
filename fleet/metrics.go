package fleet

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var storeErrors = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
	Name: "bobbin_store_errors_total", Help: "Commits and loads that failed, and will be tried again.",
})
