package pool

import "slices"

// spares counts the pods that the next new thread could use, with those that this plan has promised. A pod of
// one thread's own counts only until a thread takes it, or waits for it.
func (p *planner) spares() int {
	count := p.promised
	for _, m := range p.serving {
		if m.suits(p.limits.Slots) {
			count++
		}
	}
	if p.limits.Slots == 1 {
		return count - len(p.waiting)
	}
	for _, d := range p.demands {
		if d.claim != "" {
			count++
		}
	}
	return count
}

// keepSpares starts pods until MinPods are spare, in the places that no waiting thread needs.
func (p *planner) keepSpares() {
	if p.Full {
		return
	}
	wanted := p.limits.MinPods
	if p.limits.NeedsOne && len(p.serving)+len(p.demands) == 0 {
		wanted = max(wanted, 1)
	}
	for p.spares() < wanted {
		switch {
		case p.room > 0:
			p.start("")
		case p.vacating > 0 || p.displaceForSpare():
			p.vacating--
		default:
			return
		}
		p.promised++
	}
}

// displaceForSpare drains the used pod that has been idle the longest. It leaves the last used pod, whose
// thread's next turn would only displace the spare again.
func (p *planner) displaceForSpare() bool {
	used := 0
	for _, m := range p.serving {
		if !m.suits(p.limits.Slots) {
			used++
		}
	}
	for i, m := range slices.Backward(p.serving) {
		if used > 1 && !m.Pinned && !m.suits(p.limits.Slots) && p.givesWay(m, demand{}) {
			p.drainServing(i, "a spare needs its place")
			return true
		}
	}
	return false
}
