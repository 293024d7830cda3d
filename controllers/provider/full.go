package provider

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin.dev/bobbin/conversation"
)

const (
	// holdersEvery bounds how often the message changes, since every waiting Thread's status repeats it.
	holdersEvery = 5 * time.Second
	maxHolders   = 10
)

// fullness says that the pool is full, and names the threads that hold its pods while they wait for a person.
// Those that are at work will make room by themselves.
func (p *pass) fullness() conversation.Problem {
	var asking []string
	for _, m := range p.pool.Members {
		asking = append(asking, m.Asking...)
	}
	slices.Sort(asking)
	if due := p.holdersAt.Add(holdersEvery); !slices.Equal(asking, p.holders) && p.now.Before(due) {
		p.lookAgain(due)
	} else if !slices.Equal(asking, p.holders) {
		p.holders = asking
		p.holdersAt = p.now
	}
	message := fmt.Sprintf("all %d pods that the Provider allows are in use", p.limits().MaxPods)
	if len(p.holders) > 0 {
		message += "; these threads hold theirs while they wait for an answer: " + strings.Join(p.holders[:min(len(p.holders), maxHolders)], ", ")
	}
	if more := len(p.holders) - maxHolders; more > 0 {
		message += fmt.Sprint(" and ", more, " more")
	}
	return conversation.Problem{Reason: "PoolFull", Message: message}
}
