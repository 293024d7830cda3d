package v1alpha1

import "time"

// Value gives the length of time, or zero if it is unset. The schema has checked its form.
func (d Duration) Value() time.Duration {
	value, _ := time.ParseDuration(string(d))
	return value
}
