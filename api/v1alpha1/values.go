package v1alpha1

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Value gives the length of time, or zero if it is unset. The schema has checked its form.
func (d Duration) Value() time.Duration {
	value, _ := time.ParseDuration(string(d))
	return value
}

// In finds the key in a ConfigMap's data or binaryData.
func (r KeyRef) In(configMap *corev1.ConfigMap) (content []byte, found bool) {
	if text, ok := configMap.Data[r.Key]; ok {
		return []byte(text), true
	}
	content, found = configMap.BinaryData[r.Key]
	return content, found
}

// Digests lists the files that a claimant's pods need. A nil claimant needs none.
func (c *Claimant) Digests() (digests []string) {
	if c == nil {
		return nil
	}
	for _, extra := range c.Extras {
		digests = append(digests, extra.Digest)
	}
	return append(digests, c.Artifact.Digest)
}
