package terminal

import (
	"cmp"
	"slices"

	"github.com/beckon/beckon/codexui"
)

// search finds the step at which the editor has a question. The step cannot be
// worked out beforehand, since a question skipped at the keyboard leaves no
// record; but the rest keep their order.
type search struct {
	target codexui.Ref
	// out holds, for each step from 1, whether the target is known not to be there.
	out []bool
	// blurred is set when a step was passed without knowing its question.
	blurred bool
}

// toward notes that the editor is not on the target, and returns the way to the
// nearest step that may be: -1, 1, or 0 when there is none.
func (h *search) toward(s observation) int {
	e := s.Editor
	if e.Step == 0 {
		h.blurred = true
		return 0
	}
	if len(h.out) != e.Total+1 {
		h.out = make([]bool, e.Total+1)
	}
	from, to := e.Step, e.Step
	switch {
	case e.Question.ItemID == "":
		h.blurred = true
	case order(s.evidence, e.Question, h.target) < 0:
		from = 1
	default:
		to = e.Total
	}
	for step := from; step <= to; step++ {
		h.out[step] = true
	}
	switch {
	case slices.Contains(h.out[1:e.Step], false):
		return -1
	case slices.Contains(h.out[e.Step:], false):
		return 1
	}
	return 0
}

// order compares two questions by their arrival.
func order(evidence []codexui.Evidence, a, b codexui.Ref) int {
	return cmp.Or(cmp.Compare(callOf(evidence, a), callOf(evidence, b)), cmp.Compare(a.Index, b.Index))
}

func callOf(evidence []codexui.Evidence, ref codexui.Ref) int {
	return slices.IndexFunc(evidence, func(e codexui.Evidence) bool { return e.ItemID == ref.ItemID })
}

// pendingQuestion returns the question, if it can still be on the screen.
func pendingQuestion(evidence []codexui.Evidence, ref codexui.Ref) (codexui.Question, bool) {
	at := callOf(evidence, ref)
	if at < 0 || ref.Index < 0 || ref.Index >= len(evidence[at].Questions) || slices.Contains(evidence[at].Gone, ref.Index) {
		return codexui.Question{}, false
	}
	return evidence[at].Questions[ref.Index], true
}
