package podspec

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// public leaves out private, shared and link-local ranges, and the clouds' metadata addresses beyond them.
var public = []networkingv1.NetworkPolicyPeer{
	{IPBlock: &networkingv1.IPBlock{CIDR: "0.0.0.0/0", Except: []string{
		"10.0.0.0/8", "100.64.0.0/10", "168.63.129.16/32", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3",
	}}},
	{IPBlock: &networkingv1.IPBlock{CIDR: "2000::/3"}},
}

// NetworkPolicy allows a Provider's pods no ingress, and only the egress that it lists or that any agent needs.
func NetworkPolicy(provider *v1alpha1.Provider, manager Manager) networkingv1.NetworkPolicySpec {
	dns := intstr.FromInt32(53)
	egress := []networkingv1.NetworkPolicyEgressRule{
		// Resolvers are pods in some clusters, and addresses on the node in others.
		{Ports: []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolUDP), Port: &dns}, {Port: &dns}}},
		{
			To: []networkingv1.NetworkPolicyPeer{{
				NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: manager.Namespace}},
				PodSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": "bobbin"}},
			}},
			Ports: []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt32(manager.Port))}},
		},
	}
	if !provider.Spec.Network.DenyPublic {
		egress = append(egress, networkingv1.NetworkPolicyEgressRule{To: public})
	}
	egress = append(egress, provider.Spec.Network.DeepCopy().Egress...)
	// Filling in the API server's default keeps an unchanged policy from looking changed.
	for _, rule := range egress {
		for i := range rule.Ports {
			rule.Ports[i].Protocol = cmp.Or(rule.Ports[i].Protocol, new(corev1.ProtocolTCP))
		}
	}
	return networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelProvider: provider.Name}},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Egress:      egress,
	}
}

// DisruptionBudget refuses the eviction of every busy pod. For pods whose owner has no scale, only a
// whole minAvailable works, so it is one that no pool can exceed.
func DisruptionBudget(provider *v1alpha1.Provider) policyv1.PodDisruptionBudgetSpec {
	return policyv1.PodDisruptionBudgetSpec{
		Selector:                   &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelProvider: provider.Name, v1alpha1.LabelBusy: "true"}},
		MinAvailable:               new(intstr.FromInt32(provider.Spec.Pool.MaxPods + 1)),
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}
}
