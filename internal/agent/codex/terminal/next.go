package terminal

import (
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/tmux"
	"github.com/beckon/beckon/question"
)

// move is what to do about an observation: paste, press a key, or meet an obstacle.
type move struct {
	paste bool
	key   tmux.Key
	note  question.Note
	// final is set when waiting will not remove the obstacle.
	final bool
}

func waitFor(n question.Note) move { return move{note: n} }
func giveUp(n question.Note) move  { return move{note: n, final: true} }

// next decides the move. It sends nothing.
func (d *delivery) next(s observation) move {
	if s.LastKey.After(d.lastKey) {
		d.learned = learned{lastKey: s.LastKey, search: search{target: d.Question}, mainDraftUntil: d.mainDraftUntil}
	}
	if _, ok := pendingQuestion(s.evidence, d.Question); !ok {
		return giveUp(offScreen)
	}
	if s.State == codexui.Collapsed {
		d.composerEmpty, d.mainDraftUntil = !s.MainDraft, time.Time{}
		if s.MainDraft {
			d.mainDraftUntil = s.at.Add(peekEvery)
		}
	}
	if note, busy := s.busy(); busy {
		return waitFor(note)
	}
	switch s.Reason {
	case codexui.NoSurface:
		return giveUp(offScreen)
	case codexui.UnsupportedKeymap:
		return giveUp(remapped)
	case codexui.CaptureLimitExceeded, codexui.InvalidDurableEvidence:
		return giveUp(pastLimits)
	case codexui.UnsafeControl, codexui.PendingCountMismatch:
		return giveUp(unclear)
	case codexui.PartialOrUnknownSurface:
		return waitFor(covered)
	}
	if s.position() == d.hiddenDraft.position && s.at.Before(d.hiddenDraft.until) {
		return waitFor(answerDraft)
	}
	d.hiddenDraft.position = ""
	// The end of a turn would add our paste to a draft in the main composer, and
	// our key would then send them both.
	if d.profile.TurnEndClears && s.at.Before(d.mainDraftUntil) {
		return waitFor(mainDraft)
	}
	if s.State != codexui.Collapsed {
		return d.nextInEditor(s)
	}
	if s.Plan.Binding == codexui.AltUp {
		d.forward = tmux.AltUp
	}
	return move{key: d.forward}
}

func (d *delivery) nextInEditor(s observation) move {
	onTarget := s.Editor.Question == d.Question
	if d.Resume && onTarget && !s.ours {
		return giveUp(noPaste)
	}
	if s.Reason == codexui.ExistingAnswerDraft && !s.ours {
		switch {
		case onTarget && d.unproved:
			return giveUp(garbled)
		case onTarget || !d.steering:
			return waitFor(answerDraft)
		}
	}
	switch {
	case !s.Editor.CanGoBack:
		return giveUp(remapped)
	case d.profile.TurnEndClears && !d.composerEmpty:
		return move{key: d.back()} // the editor hides the main composer
	case onTarget:
		return move{paste: true}
	}
	switch way := d.search.toward(s); {
	case way < 0:
		return move{key: d.back()}
	case way > 0:
		return move{key: d.forward}
	case d.search.blurred:
		return giveUp(unclear)
	}
	return giveUp(offScreen)
}
