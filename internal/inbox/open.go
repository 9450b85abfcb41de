package inbox

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/question"
)

// Brief is an open question without its text.
type Brief struct {
	ID      string
	Seq     int64
	Kind    question.Kind
	Failed  bool
	NoChat  bool
	Agent   question.Agent
	Holder  string
	PID     int
	AskedAt time.Time
}

// briefs keeps the open questions in memory, so that a status line costs no reading of them.
type briefs struct {
	mu      sync.Mutex
	byID    map[string]Brief
	byAgent map[agentID]int // how many each has
}

type agentID struct{ holder, key string }

func (b *briefs) track(r Record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if old, ok := b.byID[r.ID]; ok {
		agent := agentID{old.Holder, agentKey(old.Agent)}
		if b.byAgent[agent]--; b.byAgent[agent] == 0 {
			delete(b.byAgent, agent)
		}
		delete(b.byID, r.ID)
	}
	if r.State == question.Open {
		b.byID[r.ID] = Brief{r.ID, r.Seq, r.Kind, r.Failed, r.NoChat, r.Agent, r.Holder, r.PID, r.AskedAt}
		b.byAgent[agentID{r.Holder, r.AgentKey()}]++
	}
}

func (b *briefs) countOf(holder, agent string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byAgent[agentID{holder, agent}]
}

// Briefs returns the open questions and turns, oldest first.
func (in *Inbox) Briefs() []Brief {
	in.open.mu.Lock()
	defer in.open.mu.Unlock()
	return slices.SortedFunc(maps.Values(in.open.byID), func(a, b Brief) int { return cmp.Compare(a.Seq, b.Seq) })
}

// AnyOpen reports whether a question or a turn is open, and returns [Inbox.Changed].
func (in *Inbox) AnyOpen() (bool, <-chan struct{}) {
	changed := in.Changed()
	in.open.mu.Lock()
	defer in.open.mu.Unlock()
	return len(in.open.byID) > 0, changed
}
