package codexui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Inspect says what a screen of this release shows of the pending questions.
//
// evidence holds the calls that can still be pending, as a [Backlog] gives
// them. Nil means that they are not known, and empty that there are none.
func Inspect(version string, screen Screen, evidence []Evidence) Inspection {
	in, _ := inspect(version, screen, evidence)
	if in.State == Absent {
		in.Profile = ""
	}
	return in
}

// opened is an editor that was recognised, with its question when known.
type opened struct {
	*editor
	question candidate
}

func inspect(version string, screen Screen, evidence []Evidence) (Inspection, opened) {
	p, ok := ProfileFor(version)
	if !ok {
		return Inspection{State: Ambiguous, Reason: UnsupportedVersion}, opened{}
	}
	in := Inspection{State: Ambiguous, Profile: p.Name}
	v, why := decode(screen)
	if why != "" {
		return in.because(why), opened{}
	}
	both, ok := accounts(evidence)
	if !ok {
		return in.because(InvalidDurableEvidence), opened{}
	}
	if c, ok := v.findComposer(); ok {
		return in.closed(v, c, both[1], evidence != nil), opened{}
	}
	if e, ok := v.findEditor(); ok {
		return in.open(e, p, both)
	}
	return in.because(PartialOrUnknownSurface), opened{}
}

func (in Inspection) because(why Reason) Inspection {
	in.Reason = why
	return in
}

// closed inspects a screen on which the main composer has the focus.
func (in Inspection) closed(v *view, c composer, all pending, known bool) Inspection {
	in.MainDraft = c.draft
	n, found := v.findCount(c)
	binding, bound := openBinding(n.key)
	switch {
	case !found && !v.couldHideCount(c):
		in.State = Absent
		return in.because(NoSurface)
	case !found || n.key == "" || !n.proved && !known:
		return in.because(PartialOrUnknownSurface)
	case known && !all.allows(n.questions):
		return in.because(PendingCountMismatch)
	case !bound:
		return in.because(UnsupportedKeymap)
	}
	in.State, in.PendingCount, in.CountdownSeconds = Collapsed, n.questions, n.seconds
	var id string
	if q, ok := all.remembered(); ok {
		in.Match = q.match()
		id = in.Match.Question.ID
	}
	region := digest(join(n.rows))
	in.PromptEvidence = &PromptEvidence{in.Profile, region, digest(in.Profile, in.State, n.questions, id)}
	in.Plan = &Plan{Kind: OpenEditor, Binding: binding, ExpectedPendingCount: n.questions, ExpectedRegion: region}
	return in
}

// openBinding reads the key that opens the editor and moves to the next
// question. Early releases name the second outside tmux.
func openBinding(key string) (Binding, bool) {
	switch key {
	case "shift+←":
		return ShiftLeft, true
	case "alt+↑":
		return AltUp, true
	}
	return "", false
}

// open inspects a screen that ends in something shaped like the editor.
func (in Inspection) open(e *editor, p Profile, both [2]pending) (Inspection, opened) {
	whole := e.whole()
	if !e.hasFooter && (!e.squeezed || !e.beginsATitle(both[1], p)) || whole && !e.cursorAgrees() {
		return in.because(PartialOrUnknownSurface), opened{}
	}
	back := e.footer.back()
	in.Editor = &Editor{
		Step: e.step, Total: e.total, Region: digest(join(e.rows[e.top:])),
		CanGoBack: back == p.Keys.Back || back == "" && !whole,
	}
	if !whole {
		return in.because(ClippedQuestion), opened{}
	}
	if !e.footer.usual(p) {
		return in.because(UnsupportedKeymap), opened{}
	}
	draft := e.hasDraft()
	q, why := e.identify(both, p, draft)
	in.Editor.Question = q.Ref
	switch {
	case draft || why == "" && e.options != nil && !e.offersOther(q.otherLabel()):
		return in.because(ExistingAnswerDraft), opened{e, q}
	case why != "":
		return in.because(why), opened{}
	}
	in.State, in.CurrentStep, in.TotalSteps, in.Match = Expanded, e.step, e.total, q.match()
	if e.options != nil {
		in.Match.SelectedOptionID = in.Match.Question.Options[e.selected].ID
	}
	in.PromptEvidence = &PromptEvidence{
		in.Profile, in.Editor.Region, digest(in.Profile, in.State, e.step, e.total, in.Match.Question.ID),
	}
	in.Plan = answerPlan(in.Match.Question, in.Editor.Region)
	return in, opened{e, q}
}

// usual reports whether every key in the footer is the release's default.
func (f footer) usual(p Profile) bool {
	next := f.keys["next question"] + f.keys["queued messages"]
	_, bound := openBinding(next)
	return f.keys["submit"] == "enter" && f.keys["skip"] == p.Keys.Skip && f.back() == p.Keys.Back && (next == "" || bound)
}

// offersOther reports whether the last option has this label, or as much of it
// as a field in focus has room for.
func (e *editor) offersOther(label string) bool {
	if text, _, focused := e.field(); focused && e.coloured {
		return strings.HasPrefix(label, text)
	}
	return shows(e.options[len(e.options)-1].label, label, false)
}

func answerPlan(q SemanticQuestion, region string) *Plan {
	plan := &Plan{
		Kind:           AnswerQuestion,
		QuestionID:     q.ID,
		Choices:        []Choice{},
		FreeText:       &TextEntry{Intent: EnterFreeText, MaxCharacters: maxPasteCharacters},
		Delivery:       map[DeliveryMode]Intent{SteerCurrentTurn: Submit, QueueNextTurn: Queue},
		ExpectedRegion: region,
	}
	for i, o := range q.Options {
		choice := Choice{OptionID: o.ID, NativeOrdinal: i + 1, Intent: SubmitChoice}
		if o.Kind == FreeTextEntry {
			choice.Intent = OpenFreeText
			plan.FreeText.Intent, plan.FreeText.NativeOrdinal = SelectOtherThenEnterText, i+1
		}
		plan.Choices = append(plan.Choices, choice)
	}
	return plan
}

// VerifyInjectedText reports whether the editor is on the question with this
// id, and its text field has the focus and holds text, on one row, and nothing
// else that Codex would send. A wrapped text never passes: its rows cannot
// prove its white space, nor that none have scrolled away. A cursor, when given,
// must be past the text.
func VerifyInjectedText(version string, screen Screen, evidence []Evidence, questionID, text string) bool {
	in, e := inspect(version, screen, evidence)
	if e.editor == nil || e.question.ItemID == "" || QuestionID(e.question.Ref, e.question.Question) != questionID {
		return false
	}
	// Text that reads like the placeholder needs styling or the cursor to prove.
	shown, start, focused := e.field()
	if in.Reason != ExistingAnswerDraft || !focused || shown != text || text == "" || e.gap > 1 {
		return false
	}
	if c := e.cursor; c != nil && (c.Y != start.Y || c.X < start.X+ansi.StringWidth(text)) {
		return false
	}
	last := len(e.body) - 1
	if e.options != nil {
		return e.options[len(e.options)-1].at == last
	}
	// More blank rows than the title accounts for would be the field's own.
	title := e.question.Title
	rows := trimBlank(e.body[:last])
	blank := 1 + strings.Count(title[len(strings.TrimRight(title, " \t\r\n")):], "\n")
	p, _ := ProfileFor(version)
	return last-len(rows) <= blank && shows(join(rows), title, p.MarkdownTitles)
}

// MainComposerVisible reports whether the main composer has the focus and no
// question is pending above it. That is grounds to withdraw a question, and
// never leave to type there.
func MainComposerVisible(version string, screen Screen) bool {
	return Inspect(version, screen, nil).State == Absent
}
