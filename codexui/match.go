package codexui

import (
	"slices"
	"strings"
)

// candidate is a question that may be on the screen.
type candidate struct {
	Ref
	Question
	// focus is 1 when the caller has proved that it has the focus, and -1 when
	// another question of its call has.
	focus int
}

// pending is one account of what Codex holds: between least and most of these
// questions, in this order.
type pending struct {
	questions   []candidate
	least, most int
}

// accounts returns the likely account, and then the one with the doubtful
// questions. It reports false when the evidence is invalid.
func accounts(evidence []Evidence) ([2]pending, bool) {
	var both [2]pending
	if len(evidence) > MaxRecords {
		return both, false
	}
	seen := map[string]bool{}
	for _, e := range evidence {
		if !e.readable() || !e.identified() || !e.inRange() || seen[e.ItemID] {
			return both, false
		}
		seen[e.ItemID] = true
		both[0].add(e, slices.Concat(e.Gone, e.Doubtful))
		both[1].add(e, e.Gone)
	}
	return both, true
}

func (e Evidence) inRange() bool {
	outside := func(i int) bool { return i < 0 || i >= len(e.Questions) }
	return !slices.ContainsFunc(e.Gone, outside) && !slices.ContainsFunc(e.Doubtful, outside) &&
		(e.CurrentIndex == nil || !outside(*e.CurrentIndex)) &&
		(e.RemainingCount == nil || *e.RemainingCount == 0 || !outside(*e.RemainingCount-1))
}

func (p *pending) add(e Evidence, without []int) {
	if e.RemainingCount != nil && *e.RemainingCount == 0 {
		return
	}
	n := 0
	for i, q := range e.Questions {
		if slices.Contains(without, i) {
			continue
		}
		c := candidate{Ref: Ref{e.ItemID, i}, Question: q}
		if e.CurrentIndex != nil {
			if c.focus = -1; *e.CurrentIndex == i {
				c.focus = 1
			}
		}
		p.questions = append(p.questions, c)
		n++
	}
	if e.RemainingCount != nil {
		p.least += *e.RemainingCount
		n = min(n, *e.RemainingCount)
	}
	p.most += n
}

func (p pending) allows(total int) bool { return p.least <= total && total <= p.most }

// at returns the questions that can be the step-th of total. Any may have been
// skipped, but the rest keep their order.
func (p pending) at(step, total int) []candidate {
	if !p.allows(total) {
		return nil
	}
	return p.questions[step-1 : len(p.questions)-(total-step)]
}

// identify returns the one question that the editor can be showing.
func (e *editor) identify(both [2]pending, p Profile, draft bool) (candidate, Reason) {
	if len(both[1].questions) > 0 && !both[1].allows(e.total) {
		return candidate{}, PendingCountMismatch
	}
	for _, account := range both {
		var fitting []candidate
		for _, c := range account.at(e.step, e.total) {
			if c.focus >= 0 && e.showsQuestion(c.Question, p, draft) {
				fitting = append(fitting, c)
			}
		}
		if len(fitting) > 1 {
			return candidate{}, QuestionMatchAmbiguous
		}
		if len(fitting) == 1 {
			return fitting[0], ""
		}
	}
	return candidate{}, QuestionMatchMissing
}

// beginsATitle reports whether the editor holds a pending title, or as much of
// one as has room.
func (e *editor) beginsATitle(all pending, p Profile) bool {
	body := join(e.body)
	return slices.ContainsFunc(all.questions, func(c candidate) bool {
		rest, ok := draws(body, c.Title, p.MarkdownTitles)
		return ok || rest == "" || rest == strings.Map(visible, textPlaceholder)
	})
}

// remembered returns the question on which the editor would open. Codex keeps
// its place unseen, so that takes the caller's proof, or a single candidate.
func (p pending) remembered() (candidate, bool) {
	found := p.questions
	if len(found) > 1 {
		found = slices.DeleteFunc(slices.Clone(found), func(c candidate) bool { return c.focus <= 0 })
	}
	if len(found) != 1 {
		return candidate{}, false
	}
	return found[0], true
}

// QuestionID returns the id that [Inspect] gives to this question. It does not
// depend on the screen.
func QuestionID(ref Ref, q Question) string {
	parts := []any{ref.ItemID, ref.Index, q.Title}
	for _, label := range q.Options {
		parts = append(parts, label)
	}
	return "question_" + digest(parts...)[:idDigits]
}

const idDigits = 24

func (c candidate) match() *Match {
	q := SemanticQuestion{ID: QuestionID(c.Ref, c.Question), Prompt: c.Title, ResponseKind: FreeText, Required: true}
	add := func(label string, kind OptionKind) {
		q.Options = append(q.Options, SemanticOption{"option_" + digest(q.ID, len(q.Options))[:idDigits], label, kind})
	}
	if labels := c.shownLabels(); len(labels) > 0 {
		q.ResponseKind = SingleSelect
		for _, label := range labels {
			add(label, Suggested)
		}
		add(c.otherLabel(), FreeTextEntry)
	}
	return &Match{SourceID: c.ItemID, SourceIndex: c.Index, Question: q}
}

// otherLabel is the label of the option that Codex adds.
func (q Question) otherLabel() string {
	if slices.ContainsFunc(q.Options, func(label string) bool { return strings.EqualFold(label, otherPlaceholder) }) {
		return longOtherPlaceholder
	}
	return otherPlaceholder
}
