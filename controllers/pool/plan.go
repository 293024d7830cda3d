package pool

import (
	"cmp"
	"slices"
	"time"
)

// PodState is what the cluster has for a claim.
type PodState int

// The states. A pod that is Leaving is draining or being deleted.
const (
	NoPod PodState = iota
	Current
	Outdated
	Leaving
)

// Limits are a Provider's.
type Limits struct {
	Slots, MinPods, MaxPods int
	IdleFor                 time.Duration
}

// Plan says what to do with a Provider's claims, by name.
type Plan struct {
	// Start are claims that need a pod, and Create is how many new claims do.
	Start  []string
	Create int
	Drain  []string
	// Remove are claims whose volume no thread needs.
	Remove []string
	// Accepting are the claims that may be given new threads, in the order to fill them.
	Accepting []string
	// Full says that threads wait because MaxPods are running.
	Full bool
	// Again is when a pod will have been idle for too long, or zero.
	Again time.Time
}

// demand is a need for one pod: on a claim, or on any if there is no name.
type demand struct {
	claim string
	since time.Time
}

type planner struct {
	Plan
	limits Limits
	pods   map[string]PodState
	// serving have a current pod. spare have none, and could take new threads.
	serving, spare []Member
	demands        []demand
	// room is how many more pods may start, and vacating how many are on their way out for good.
	room, vacating int
}

// MakePlan sizes a pool. Waiting threads start pods, or displace idle ones, oldest waiter first.
func MakePlan(pool Snapshot, pods map[string]PodState, limits Limits, now time.Time) Plan {
	p := &planner{limits: limits, pods: pods, room: limits.MaxPods}
	for _, m := range pool.Members {
		p.classify(m, now)
	}
	p.demandNewPods(pool.Waiting)
	slices.SortStableFunc(p.demands, func(a, b demand) int { return a.since.Compare(b.since) })
	// Fill the busiest first, so that the others can fall idle. Those at the end are the first to go.
	slices.SortStableFunc(p.serving, func(a, b Member) int {
		return cmp.Or(b.Busy-a.Busy, rank(b.Pinned)-rank(a.Pinned), rank(b.suits(limits.Slots))-rank(a.suits(limits.Slots)), b.Since.Compare(a.Since))
	})
	oldestWaiter := now
	if len(pool.Waiting) > 0 {
		oldestWaiter = pool.Waiting[0]
	}
	closed := 0
	for _, d := range p.demands {
		// New threads must not keep a pod busy for ever while an older one waits for its place.
		if !p.meet(d) && d.claim != "" && !d.since.After(oldestWaiter) {
			closed++
		}
	}
	p.shrink(now, len(pool.Waiting) > 0)
	for p.room > 0 && len(p.serving)+len(p.Start)+p.Create < limits.MinPods {
		p.start(demand{})
	}
	for _, m := range p.serving[:max(0, len(p.serving)-closed)] {
		p.Accepting = append(p.Accepting, m.Name)
	}
	for _, m := range p.spare {
		if !m.Needed {
			p.Remove = append(p.Remove, m.Name)
		}
	}
	return p.Plan
}

func rank(first bool) int {
	if first {
		return 1
	}
	return 0
}

func (p *planner) classify(m Member, now time.Time) {
	state := p.pods[m.Name]
	if state != NoPod {
		p.room--
	}
	wanted := m.Needed && (m.Busy > 0 || m.Cleanup)
	switch {
	case state == Current:
		p.serving = append(p.serving, m)
	case state != NoPod:
		if state == Outdated {
			p.Drain = append(p.Drain, m.Name)
		}
		if !wanted && m.Busy == 0 {
			p.vacating++
		}
	case wanted:
		p.demands = append(p.demands, demand{m.Name, cmp.Or(m.WaitingSince, now)})
	case m.suits(p.limits.Slots) && (m.Known || !m.Needed):
		p.spare = append(p.spare, m)
	case !m.Needed && m.Known:
		p.Remove = append(p.Remove, m.Name)
	}
}

// demandNewPods counts a pod that is still starting as room for the waiters.
func (p *planner) demandNewPods(waiting []time.Time) {
	covered := 0
	for _, m := range p.serving {
		covered += m.room(p.limits.Slots)
	}
	for i := covered; i < len(waiting) && p.limits.Slots > 0; i += p.limits.Slots {
		p.demands = append(p.demands, demand{since: waiting[i]})
	}
}

func (p *planner) meet(d demand) bool {
	last := len(p.serving) - 1
	switch {
	case p.room > 0:
		p.start(d)
	case p.vacating > 0:
		p.vacating--
	// An idle pod that new threads can use is already counted as room for them.
	case last >= 0 && p.serving[last].idle() && (d.claim != "" || !p.serving[last].suits(p.limits.Slots)):
		p.drain(last)
		p.vacating--
	default:
		p.Full = true
		return false
	}
	return true
}

func (m *Member) idle() bool {
	return m.Known && m.Busy == 0 && !m.InFlight && (!m.Cleanup || !m.Ready)
}

func (p *planner) start(d demand) {
	p.room--
	switch {
	case d.claim != "":
		p.Start = append(p.Start, d.claim)
	case len(p.spare) > 0:
		p.Start, p.spare = append(p.Start, p.spare[0].Name), p.spare[1:]
	default:
		p.Create++
	}
}

func (p *planner) drain(i int) {
	p.Drain = append(p.Drain, p.serving[i].Name)
	p.serving = slices.Delete(p.serving, i, i+1)
	p.vacating++
}

// shrink drains the pods beyond MaxPods, those that nobody can use any more, and those idle for too long.
// One that threads wait for is not idle, however long it takes to start.
func (p *planner) shrink(now time.Time, waiters bool) {
	for i := len(p.serving) - 1; i >= 0; i-- {
		m := p.serving[i]
		suits, expiry := m.suits(p.limits.Slots), m.Since.Add(p.limits.IdleFor)
		switch {
		case len(p.serving) > p.limits.MaxPods, m.idle() && !suits && !m.Needed:
			p.drain(i)
		case !m.idle() || m.Pinned || suits && (waiters || len(p.serving) <= p.limits.MinPods):
		case !now.Before(expiry):
			p.drain(i)
		case p.Again.IsZero() || expiry.Before(p.Again):
			p.Again = expiry
		}
	}
}
