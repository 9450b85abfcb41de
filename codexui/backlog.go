package codexui

import (
	"cmp"
	"slices"
)

// keptDoubtful is how many calls a Backlog remembers once all their questions
// have probably left the screen.
const keptDoubtful = 32

// Backlog works out from a thread's records which questions can still be on
// its screen. It takes a thread of any length, and holds only those questions.
// It is not safe for concurrent use.
type Backlog struct {
	profile Profile
	calls   []*call
	turn    string
	midTurn bool // the turn has had its first message
}

type call struct {
	Evidence
	places []place
}

// place is where a question is thought to be.
type place int

const (
	onScreen  place = iota
	contested       // on screen, unless a quote that fits it and its twins was for it
	doubtful
	submitted // gone, and its answer has yet to be recorded
	gone
)

// NewBacklog returns the empty backlog of a thread that this release shows.
func NewBacklog(version string) *Backlog {
	p, _ := ProfileFor(NearestRelease(version))
	return &Backlog{profile: p}
}

// Add takes in the thread's next record.
func (b *Backlog) Add(r Record) {
	b.turn = cmp.Or(r.TurnID, b.turn)
	switch r.Kind {
	case Asked:
		r.Call.TurnID = b.turn
		b.calls = append(b.calls, &call{r.Call, make([]place, len(r.Call.Questions))})
	case TurnStarted:
		b.midTurn = false
	case TurnEnded:
		if b.profile.TurnEndClears {
			b.calls = nil
		}
	case UserSaid:
		b.hear(r.Text)
		b.midTurn = true
		b.prune()
	}
}

// Submitted notes that the question was answered in its editor. Codex records
// that only when the model takes the answer in, and a quote does not say which
// of two identical questions it was for.
func (b *Backlog) Submitted(ref Ref) {
	for _, p := range b.find(func(r Ref, _ string) bool { return r == ref }) {
		if *p != gone {
			*p = submitted
		}
	}
}

// Evidence returns the calls that can still have a question on the screen. It
// is never nil, and later calls of b do not change it.
func (b *Backlog) Evidence() []Evidence {
	all := []Evidence{}
	for _, c := range b.calls {
		e := c.Evidence
		for i, p := range c.places {
			switch p {
			case doubtful:
				e.Doubtful = append(e.Doubtful, i)
			case submitted, gone:
				e.Gone = append(e.Gone, i)
			}
		}
		if len(e.Gone) < len(e.Questions) && (c.likely() || e.readable()) {
			all = append(all, e)
		}
	}
	return all
}

func (b *Backlog) hear(message string) {
	answered := false
	for _, a := range ParseAnswers(message) {
		fitting := b.find(a.Fits)
		if a.Form != b.profile.Form || a.Form == Quote && len(fitting) == 0 {
			continue
		}
		answered = true
		if a.Form == Envelope {
			move(fitting, gone)
		} else {
			b.hearQuote(fitting)
		}
	}
	// A prompt clears the screen when it is sent, but is recorded later, maybe
	// after questions that it never cleared. One from `codex queue` clears none.
	if !answered && b.profile.PromptClears {
		all := b.find(func(Ref, string) bool { return true })
		move(within(all, onScreen, contested), doubtful)
	}
}

func (b *Backlog) hearQuote(fitting []*place) {
	if ours := within(fitting, submitted); len(ours) > 0 {
		*ours[0] = gone
		return
	}
	// Each quote accounts for one of the twins. Until all are accounted for, any
	// of them may be the one that is left.
	if free := within(fitting, onScreen); len(free) > 1 {
		*free[0] = contested
		return
	}
	// A quote that starts a turn may have come from `codex queue` or the main
	// composer, which leave the question where it is.
	to := doubtful
	if b.midTurn {
		to = gone
	}
	move(within(fitting, onScreen, contested), to)
}

func (b *Backlog) find(fits func(ref Ref, title string) bool) []*place {
	var found []*place
	for _, c := range b.calls {
		for i, q := range c.Questions {
			if fits(Ref{c.ItemID, i}, q.Title) {
				found = append(found, &c.places[i])
			}
		}
	}
	return found
}

func within(places []*place, among ...place) []*place {
	return slices.DeleteFunc(slices.Clone(places), func(p *place) bool { return !slices.Contains(among, *p) })
}

func move(places []*place, to place) {
	for _, p := range places {
		*p = to
	}
}

func (b *Backlog) prune() {
	spare := keptDoubtful
	for i, c := range slices.Backward(b.calls) {
		switch {
		case c.likely():
		case spare > 0 && (slices.Contains(c.places, doubtful) || slices.Contains(c.places, submitted)):
			spare--
		default:
			b.calls = slices.Delete(b.calls, i, i+1)
		}
	}
}

// likely reports whether a question of the call is thought to be on the screen.
func (c *call) likely() bool {
	return slices.Contains(c.places, onScreen) || slices.Contains(c.places, contested)
}
