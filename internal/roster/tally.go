package roster

import (
	"context"
	"sync"

	"github.com/beckon/beckon/question"
)

// Tally counts the agents that have a question or a turn open. Status bars ask
// every few seconds, so it counts again only when the inbox has changed.
type Tally struct {
	Roster *Roster

	mu     sync.Mutex
	rev    int64
	counts map[question.AgentState]int
}

// Counts returns how many of those agents are in each state. The caller must not change it.
func (t *Tally) Counts(ctx context.Context) (map[question.AgentState]int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	rev := t.Roster.inbox.Rev()
	if t.counts != nil && rev == t.rev {
		return t.counts, nil
	}
	entries, err := t.Roster.List(ctx)
	if err != nil {
		return nil, err
	}
	t.rev, t.counts = rev, map[question.AgentState]int{}
	for _, e := range entries {
		if e.Question != "" {
			t.counts[e.State]++
		}
	}
	return t.counts, nil
}
