package inbox

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/beckon/beckon/question"
)

// maxWaitingPerMachine keeps one enrolled machine from crowding out the others.
const maxWaitingPerMachine = 2000

// Unsettled lists the states that are not final.
var Unsettled = []question.State{question.Open, question.Answered, question.Unconfirmed}

var waiting = []question.State{question.Open, question.Answered}

// Raise opens the questions of an ask. If the agent has raised that key
// before, it returns those questions as they now stand.
func (in *Inbox) Raise(ctx context.Context, p Principal, ask question.Ask) ([]question.Question, error) {
	ask.Agent.Machine = in.opts.Machine
	if p.Machine != "" {
		if ask.Source != "" {
			return nil, question.Refuse(question.Forbidden, "a machine's token can only ask as a caller that waits: leave out the source")
		}
		ask.Agent.Machine = p.Machine
	}
	questions, err := ask.Questions()
	if err != nil {
		return nil, err
	}
	var records []*Record
	err = in.change(ctx, func(b *batch) error {
		agent := agentKey(ask.Agent)
		earlier, err := in.store.Select(b.ctx, Query{Holder: p.Machine, AgentKey: agent, Key: ask.Key})
		if earlier = slices.DeleteFunc(earlier, func(r Record) bool { return !p.raised(r) }); err != nil || len(earlier) > 0 {
			questions = Questions(earlier)
			return err
		}
		if err := b.checkRoom(p.Machine, agent, len(questions)); err != nil {
			return err
		}
		if ask.Kind.Permits().Stop {
			if err := b.overtakeTurns(p.Machine, agent); err != nil {
				return err
			}
		}
		records = b.open(p, ask, questions)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if records != nil {
		questions = values(records)
	}
	return questions, nil
}

func (b *batch) checkRoom(holder, agent string, more int) error {
	if b.in.open.countOf(holder, agent)+more > question.MaxOpenPerAgent {
		return question.Refuse(question.OverLimit, "this agent would pass the limit of 1,000 open questions")
	}
	if holder == "" {
		return nil
	}
	held, err := b.in.store.Count(b.ctx, Query{Holder: holder, States: waiting, Turns: true})
	if err == nil && held+more > maxWaitingPerMachine {
		return errMachineFull(holder)
	}
	return err
}

func errMachineFull(name string) *question.Refusal {
	return question.Refuse(question.OverLimit, "machine %q would pass the hub's limit of 2,000 waiting questions per machine", name)
}

func (b *batch) open(p Principal, ask question.Ask, questions []question.Question) []*Record {
	id := newID()
	var expires time.Time
	if timeout := b.in.timeoutOf(ask); timeout > 0 {
		expires = b.now.Add(timeout)
	}
	records := make([]*Record, len(questions))
	for i, q := range questions {
		q.ID, q.Ask, q.AskedAt, q.ExpiresAt = newID(), id, b.now, expires
		switch q.Note = clip(ask.Note); {
		case q.Secret:
			q.Note = secretAsk
		case ask.Announce:
			q.Note = cmp.Or(q.Note, terminalOnly)
		}
		records[i] = &Record{Question: q, Key: ask.Key, Source: ask.Source, Holder: p.Machine}
		if !p.Remote {
			records[i].PID = ask.PID
		}
		records[i].Patience = p.patience(ask.Source)
		b.touch(records[i], byAgent)
	}
	records[0].Memo = ask.Memo
	b.asks[askID{p.Machine, id}] = records
	return records
}

func (in *Inbox) timeoutOf(ask question.Ask) time.Duration {
	switch {
	case ask.Timeout != nil:
		return time.Duration(*ask.Timeout)
	case ask.Source == "" && !ask.Announce && cmp.Or(ask.Kind, question.KindQuestion) == question.KindQuestion:
		return in.opts.AskTimeout
	}
	return 0
}

// Held returns, whole and oldest first, the asks of a source that still have a
// question in no final state. The source carries on from them after a restart.
func (in *Inbox) Held(ctx context.Context, source string) ([][]Record, error) {
	in.mu.Lock()
	known := in.sources[source]
	in.mu.Unlock()
	if !known { // as most are at a start, when each asks
		return nil, nil
	}
	var asks [][]Record
	seen := map[string]bool{}
	for r, err := range in.All(ctx, Query{States: Unsettled, Turns: true}) {
		if err != nil {
			return nil, err
		}
		if r.Source != source || seen[r.Ask] {
			continue
		}
		seen[r.Ask] = true
		whole, err := in.store.Select(ctx, Query{Ask: r.Ask})
		if err != nil {
			return nil, err
		}
		if len(whole) > 0 {
			asks = append(asks, whole)
		}
	}
	return asks, nil
}
