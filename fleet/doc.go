// Package fleet is the manager's side of bridge pods: which replica drives each claim, the goroutine that
// does so, and the messages that reach it.
//
// Calls go one way. Controllers and the pod server post messages to a claim's Host. The Host hands them to
// a Driver, and tells the pool what the Driver has committed. The pool calls nothing back: it only asks
// controllers for a reconcile.
package fleet
