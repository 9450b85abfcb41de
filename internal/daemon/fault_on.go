//go:build faults

package daemon

import (
	"context"
	"slices"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// fault is the promise that this build breaks, to show that the crash tests notice. scripts/crash sets it.
var fault string

// faulty spoils changes as they are committed.
type faulty struct {
	inbox.Store
	last   *question.Answer
	spoilt map[string]bool
}

func withFault(store inbox.Store) inbox.Store {
	return &faulty{Store: store, spoilt: map[string]bool{}}
}

func (f *faulty) Save(ctx context.Context, records []inbox.Record) error {
	for i := range records {
		if r := &records[i]; r.Copy == nil {
			f.spoil(r)
		}
	}
	return f.Store.Save(ctx, records)
}

func (f *faulty) spoil(r *inbox.Record) {
	if fault == "stale" && r.State == question.Delivered {
		r.State = question.Answered
	}
	if r.State != question.Answered || f.spoilt[r.ID] {
		return
	}
	f.spoilt[r.ID] = true
	answer := *r.Answer
	switch fault {
	case "lost":
		r.State, r.Answer = question.Withdrawn, nil
	case "twice":
		r.Answer = &question.Answer{Selected: slices.Repeat(answer.Selected, 2), Custom: answer.Custom + "\n" + answer.Custom}
	case "crossed":
		if r.Answer, f.last = f.last, &answer; r.Answer == nil {
			r.Answer = &question.Answer{Custom: "an answer to another question"}
		}
	case "receipt":
		r.State, r.Answer = question.Delivered, &question.Answer{Skipped: true}
	}
}
