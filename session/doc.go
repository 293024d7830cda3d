// Package session decides what to send to a bridge next, and what its answers mean.
//
// A Claim is the state machine of one claim: it takes journal records, and holds a Thread for each
// conversation that has something going on there. Neither does I/O or reads a clock. The caller feeds
// them, calls Step, and must commit what Take returns before it sends any of its commands. That order
// is what makes a turn reach the agent at most once.
package session
