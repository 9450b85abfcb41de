package uplink

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/presence"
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
	*session

	batch     wire.Publication
	bytes     int
	told      presence.Remote        // what the hub last heard of the person
	agents    []question.AgentStatus // and of the agents
	heldBack  []string               // questions that the hub had no room for, oldest first
	room      int                    // how many have settled since those were last offered
	complaint string                 // the hub's last refusal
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
		changed, person, agents := in.Changed(), p.opts.Presence.Changed(), p.opts.Roster.Changed()
		records, err := in.ChangesWithTurns(ctx, since)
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
		case <-person:
		case <-agents:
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
	if r.Forgotten() && r.Rev > cursor.Rev || slices.ContainsFunc(r.History, func(e question.Event) bool { return e.Rev == cursor.Rev && e.At.Equal(cursor.At) }) {
		return cursor.Rev, nil
	}
	return 0, nil
}

// reconcile publishes every question that either side takes to be unsettled.
// That mends whatever a backup has undone, and puts what waits before history.
func (p *publisher) reconcile(ctx context.Context) error {
	if err := p.addByID(ctx, p.welcome.Unsettled); err != nil {
		return err
	}
	for r, err := range p.opts.Inbox.All(ctx, inbox.Query{States: inbox.Unsettled, Turns: true}) {
		if err == nil && p.shares(r) && !slices.Contains(p.welcome.Unsettled, r.ID) {
			err = p.add(ctx, r.Question)
		}
		if err != nil {
			return err
		}
	}
	return p.send(ctx)
}

func (p *publisher) publishChanges(ctx context.Context, records []inbox.Record) error {
	for _, r := range records {
		if !p.shares(r) {
			if !r.Forgotten() || r.Holder != "" || r.Kind.Permits().Stop && !p.understands(wire.Turns) {
				continue
			}
			r.Agent = question.Agent{} // the hub is told, since it may have been shared once
		}
		if err := p.add(ctx, r.Question); err != nil {
			return err
		}
		if !r.Erased && !r.Kind.Permits().Stop { // a cursor needs a record that keeps its history
			p.batch.Cursor = wire.Cursor{ID: r.ID, Rev: r.Rev, At: r.UpdatedAt}
		}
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
	if p.addAgents(); p.size() == 0 && p.batch.Agents == nil && p.told == p.person(ctx) {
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
	q.NoChat = p.opts.NoChat(q)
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
	p.told = p.person(ctx)
	p.batch.Session, p.batch.Away = p.welcome.Session, p.told.State != presence.Here
	p.batch.Presence, p.batch.QuietUntil = string(p.told.State), p.told.QuietUntil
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
	if !p.understands(wire.NoChat) {
		detail += "; until it is upgraded, turns and what routes keep out of chat stay here"
	}
	if len(p.heldBack) == 0 {
		p.show(true, detail, "")
		return
	}
	p.show(false, detail+", which refuses some questions: "+p.complaint, "They can be answered on this machine, and are offered again as others settle.")
}
