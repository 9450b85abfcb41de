package uplink

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// One publication holds this much, or else one question.
const (
	maxBatch      = 128
	maxBatchBytes = 256 << 10
	// slowestRate, in bytes a second, is the upload that a large question is given time for.
	slowestRate = 32 << 10
)

// publisher sends one session's news.
type publisher struct {
	*Uplink
	welcome wire.Welcome

	batch     wire.Publication
	bytes     int
	away      bool     // as the hub last heard it
	heldBack  []string // questions that the hub had no room for, oldest first
	room      int      // how many have settled since those were last offered
	complaint string   // the hub's last refusal
}

func (p *publisher) run(ctx context.Context) error {
	in := p.opts.Inbox
	since, err := p.resumePoint(ctx)
	if err != nil {
		return err
	}
	if err := p.reconcile(ctx); err != nil {
		return err
	}
	for {
		changed := in.Changed()
		records, err := in.Changes(ctx, since)
		if err != nil {
			return err
		}
		if len(records) > 0 {
			since = records[len(records)-1].Rev
		}
		if err := p.publishChanges(ctx, records); err != nil {
			return err
		}
		if len(records) > 0 {
			continue
		}
		p.showConnected()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// resumePoint returns the revision up to which the hub has everything. If the
// hub's cursor is not in this inbox's past, nothing can be taken for granted.
func (p *publisher) resumePoint(ctx context.Context) (int64, error) {
	cursor := p.welcome.Cursor
	r, err := p.opts.Inbox.Get(ctx, cursor.ID)
	if err != nil && question.ReasonOf(err) == "" {
		return 0, err
	}
	if slices.ContainsFunc(r.History, func(e question.Event) bool { return e.Rev == cursor.Rev && e.At.Equal(cursor.At) }) {
		return cursor.Rev, nil
	}
	return 0, nil
}

// reconcile publishes every question that either side takes to be unsettled.
// That mends whatever a backup has undone, and puts what waits before history.
func (p *publisher) reconcile(ctx context.Context) error {
	records, err := p.opts.Inbox.Select(ctx, inbox.Query{States: inbox.Unsettled})
	if err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(r inbox.Record) bool { return !p.shares(r) })
	ours := map[string]bool{}
	for _, r := range records {
		ours[r.ID] = true
	}
	if err := p.addByID(ctx, slices.DeleteFunc(p.welcome.Unsettled, func(id string) bool { return ours[id] })); err != nil {
		return err
	}
	for _, r := range records {
		if err := p.add(ctx, r.Question); err != nil {
			return err
		}
	}
	return p.send(ctx)
}

func (p *publisher) publishChanges(ctx context.Context, records []inbox.Record) error {
	for _, r := range records {
		if !p.shares(r) {
			continue
		}
		if err := p.add(ctx, r.Question); err != nil {
			return err
		}
		p.batch.Cursor = wire.Cursor{ID: r.ID, Rev: r.Rev, At: r.UpdatedAt}
		if !r.State.Waiting() {
			p.room++
		}
	}
	n := min(p.room, len(p.heldBack))
	again := slices.Clone(p.heldBack[:n])
	p.heldBack, p.room = p.heldBack[n:], 0
	if err := p.addByID(ctx, again); err != nil {
		return err
	}
	if p.size() == 0 && p.away == p.opts.Inbox.Away("") {
		return nil
	}
	return p.send(ctx)
}

func (p *publisher) addByID(ctx context.Context, ids []string) error {
	for _, id := range ids {
		r, err := p.opts.Inbox.Get(ctx, id)
		switch {
		case err == nil && p.shares(r):
			err = p.add(ctx, r.Question)
		case err == nil || question.ReasonOf(err) == question.NotFound:
			err = p.makeRoom(ctx, len(id))
			p.batch.Unknown = append(p.batch.Unknown, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) add(ctx context.Context, q question.Question) error {
	encoded, err := json.Marshal(q)
	if err == nil {
		err = p.makeRoom(ctx, len(encoded))
	}
	p.batch.Questions = append(p.batch.Questions, q)
	return err
}

func (p *publisher) size() int { return len(p.batch.Questions) + len(p.batch.Unknown) }

func (p *publisher) makeRoom(ctx context.Context, bytes int) (err error) {
	if p.size() == maxBatch || p.size() > 0 && p.bytes+bytes > maxBatchBytes {
		err = p.send(ctx)
	}
	p.bytes += bytes
	return err
}

func (p *publisher) send(ctx context.Context) error {
	p.away = p.opts.Inbox.Away("")
	p.batch.Session, p.batch.Away = p.welcome.Session, p.away
	var published wire.Published
	upload := time.Duration(p.bytes/slowestRate) * time.Second
	if err := p.call(ctx, upload, http.MethodPost, "/v1/uplink/questions", p.batch, &published); err != nil {
		return err
	}
	for _, q := range p.batch.Questions {
		p.heldBack = slices.DeleteFunc(p.heldBack, func(id string) bool { return id == q.ID })
		if refusal := published.Refused[q.ID]; refusal != nil && q.State.Waiting() {
			p.heldBack, p.complaint = append(p.heldBack, q.ID), refusal.Message
		}
	}
	p.batch, p.bytes = wire.Publication{}, 0
	return nil
}

func (p *publisher) showConnected() {
	detail := fmt.Sprintf("connected as %q to Beckon %s", p.welcome.Machine, p.welcome.Version)
	if len(p.heldBack) == 0 {
		p.show(true, detail, "")
		return
	}
	p.show(false, detail+", which refuses some questions: "+p.complaint, "They can be answered on this machine, and are offered again as others settle.")
}
