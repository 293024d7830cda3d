// Package conversation has the plain values that every layer shares: what a thread is asked to do, what
// became of each entry, what it used, and why something went wrong. It has no behaviour beyond theirs.
package conversation
