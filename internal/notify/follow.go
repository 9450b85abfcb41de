package notify

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// persist tries something that needs the database until it works, or ctx ends.
func (s *Schedule) persist(ctx context.Context, try func(context.Context) error) {
	pauses := backoff.Pauses{First: 500 * time.Millisecond, Longest: time.Minute}
	for ctx.Err() == nil {
		err := try(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		s.gate.notifier.opts.Log.Error("cannot use the database", "channel", s.gate.name, "error", err)
		pauses.Wait(ctx)
	}
}

// load takes up the open questions, and how far an earlier run had told of them. Settled history is never read.
func (s *Schedule) load(ctx context.Context) error {
	s.rev, s.rules = s.gate.inbox().Rev(), s.gate.rules()
	for r, err := range s.gate.inbox().All(ctx, inbox.Query{States: []question.State{question.Open}, Turns: true}) {
		if err == nil {
			err = s.track(ctx, r)
		}
		if err != nil {
			return err
		}
	}
	stored, err := s.gate.notifier.opts.Store.Settings(ctx, "chat/"+s.gate.name+"/")
	if err != nil {
		return err
	}
	s.restore(stored)
	return s.review(ctx)
}

func (s *Schedule) restore(stored map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	listedIn := map[string][]string{}
	for key, value := range stored {
		switch topic, chat, _ := strings.Cut(key, "/"); topic {
		case remindedSetting:
			s.waiting.reminded[chat], _ = time.Parse(time.RFC3339Nano, value) // at worst, one reminder too many
		case owedSetting:
			s.owed[chat] = true
		case listedSetting:
			for id := range strings.FieldsSeq(value) {
				listedIn[id] = append(listedIn[id], chat)
			}
		}
	}
	for _, e := range s.waiting.entries {
		if slices.ContainsFunc(e.chats, func(chat string) bool { return s.owed[chat] }) {
			e.Quiet, s.waiting.quiet[e] = true, true
		}
		if chats := listedIn[e.Question]; chats != nil {
			e.told, e.listed = chats, slices.Clone(chats)
			s.waiting.route(e, e.chats)
			s.waiting.startReminders(e, s.rules.config.Notify)
		}
	}
}

func (s *Schedule) review(ctx context.Context) error {
	if s.channel.Review == nil {
		return nil
	}
	return s.channel.Review(ctx)
}

// reconfigure routes all that waits anew, if the configuration has changed.
func (s *Schedule) reconfigure(ctx context.Context) error {
	rules := s.gate.rules()
	if rules == s.rules {
		return nil
	}
	s.mu.Lock()
	for _, e := range s.waiting.entries {
		s.waiting.route(e, rules.audience(s.gate.name, e.subject).Chats)
		s.waiting.expectReminders(e, rules.config.Notify)
	}
	s.mu.Unlock()
	if err := s.review(ctx); err != nil {
		return err
	}
	s.rules = rules
	return nil
}

// catchUp acts on each change that it has not seen.
func (s *Schedule) catchUp(ctx context.Context) error {
	for {
		records, err := s.gate.inbox().ChangesWithTurns(ctx, s.rev)
		if len(records) == 0 {
			return err
		}
		for _, r := range records {
			if err := s.track(ctx, r); err != nil {
				return err
			}
			if s.channel.Changed != nil && r.Rev != r.Seq { // nothing has been told of one that is new
				if err := s.channel.Changed(ctx, r.ID); err != nil {
					return err
				}
			}
			s.rev = r.Rev
		}
	}
}

// track brings the waitlist in line with a question. A blocked agent's questions wait one at a time.
func (s *Schedule) track(ctx context.Context, r inbox.Record) error {
	key, oneAtATime := r.ID, r.Blocking && r.Count > 1
	if oneAtATime {
		key = r.Holder + "/" + r.Ask
	}
	s.mu.Lock()
	old := s.waiting.entries[key]
	s.mu.Unlock()
	if waits(r) && old != nil && old.index <= r.Index || !waits(r) && (old == nil || old.Question != r.ID) {
		return nil
	}
	if oneAtATime {
		siblings, err := s.gate.inbox().Select(ctx, inbox.Query{Ask: r.Ask})
		if err != nil {
			return err
		}
		r = firstWaiting(siblings, r)
	}

	s.mu.Lock()
	if old != nil {
		s.waiting.remove(key)
	}
	if waits(r) {
		e := newEntry(r)
		e.onScreen = e.onScreen && (old == nil || len(old.told) == 0) // an ask has one grace
		s.waiting.add(key, e, s.rules.audience(s.gate.name, e.subject).Chats)
	}
	s.mu.Unlock()
	if old != nil && s.channel.Dropped != nil {
		for _, chat := range old.told {
			s.channel.Dropped(chat, old.in(chat))
		}
	}
	return nil
}

func newEntry(r inbox.Record) *entry {
	return &entry{
		Item: Item{
			Question: r.ID, Turn: r.Kind.Permits().Stop, Machine: r.Agent.Machine, Agent: r.Agent.Machine + r.AgentKey(), Seq: r.Seq,
			// Another machine's clock may be ahead. The monotonic one stands still in sleep.
			Since: earlier(r.AskedAt, time.Now().Round(0)),
		},
		index: r.Index, holder: r.Holder, subject: subjectOf(r.Question), onScreen: r.OnScreen,
	}
}

// firstWaiting returns the first question of r's ask that waits for a person.
// If none does, it returns one that does not.
func firstWaiting(siblings []inbox.Record, r inbox.Record) inbox.Record {
	slices.SortFunc(siblings, func(a, b inbox.Record) int { return a.Index - b.Index })
	for _, s := range siblings {
		if s.Holder == r.Holder && waits(s) {
			return s
		}
	}
	return inbox.Record{}
}
