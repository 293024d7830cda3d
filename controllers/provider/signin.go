package provider

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/conditions"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
)

// describeSignIn shows the agent as unauthenticated from a turn that its vendor refused until a later
// turn completes, on whichever pods those ran. The refusal is kept in status, since its pod may go.
func (p *pass) describeSignIn() {
	var latest session.SignIn
	for _, m := range p.pool.Members {
		if p.serving != nil && m.Revision == p.serving.Revision && m.Bridge.SignIn.At.After(latest.At) {
			latest = m.Bridge.SignIn
		}
	}
	var before v1alpha1.Health
	if p.written.Health != nil && p.status.Health != nil {
		before = *p.written.Health
	}
	refusedAt, message := before.RefusedTime, before.Message
	switch {
	case latest.At.IsZero(), refusedAt != nil && latest.At.Before(refusedAt.Time):
	case latest.Refusal == "":
		refusedAt = nil
	default:
		refusedAt, message = new(metav1.NewTime(latest.At).Rfc3339Copy()), conditions.Printable(latest.Refusal)
	}

	var health v1alpha1.Health
	if p.status.Health != nil {
		health = *p.status.Health
	}
	switch {
	case refusedAt != nil && (health.RefusedTime != nil || !unhealthy(health.Status)):
		p.status.Health = &v1alpha1.Health{Status: protocol.HealthUnauthenticated, Message: message, Version: health.Version, RefusedTime: refusedAt}
	case refusedAt == nil && health.RefusedTime != nil:
		p.status.Health = &v1alpha1.Health{Status: protocol.HealthReady, Version: health.Version}
	}
}
