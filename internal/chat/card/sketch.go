package card

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// sketch is one try at a card.
type sketch struct {
	Painter
	q       notify.Question
	stored  chat.Card
	allowed allowance
	parts   int // how many messages before it hold the detail
	permits question.Permits
	traits  chat.Traits
	safe    plain.Fields
	summary chat.Text

	view chat.View
	cut  bool // some text is not shown to its end
}

func newSketch(p Painter, q notify.Question, stored chat.Card, parts int) sketch {
	return sketch{
		Painter: p, q: q, stored: stored, parts: parts, summary: Summary(q),
		permits: q.Kind.Permits(), traits: p.Platform.Traits(), safe: plain.For(q.Masked()),
	}
}

func (s *sketch) fill(allowed allowance) {
	s.allowed = allowed
	q := s.q
	state, tone := standing(q)
	var position, header chat.Text
	if q.Count > 1 {
		position = sayPosition.Fill(q.Index+1, q.Count)
	}
	if !s.permits.Stop && !strings.EqualFold(strings.TrimSpace(q.Header), state.En) {
		header = chat.Line(q.Header, 50)
	}
	s.view = chat.View{Question: q.ID, Tone: tone, Title: chat.Join(dot, state, position, header), Summary: s.summary}
	s.add(chat.Quiet, chat.Join("\n", origin(q.Agent), chat.Line(q.Agent.Title, 60)))
	s.body()
	if q.Accepts(question.CanChoose) || q.Waits && !s.permits.WholeView && !s.permits.Stop {
		s.choices()
	}
	s.receipt()
	s.caveats()
	if s.traits.OnlyButtons > 0 {
		s.fewButtons()
	} else {
		s.controls()
	}
}

func (s *sketch) body() {
	q := s.q
	if s.permits.Stop && q.Detail != "" { // its end is what asks for an answer
		s.add(chat.Prose, chat.Text{En: strings.TrimSpace(s.safe.Detail(s.takeEnd(q.Detail, min(s.allowed.prose, turnLength))))})
		return
	}
	if q.Context != "" && s.allowed.context > 0 {
		s.add(chat.Quiet, chat.Text{En: "“" + s.safe.Context(ending(q.Context, s.allowed.context)) + "”"})
	}
	s.add(chat.Strong, s.show(s.safe.Question, q.Question))
	if s.parts > 0 {
		s.add(chat.Prose, chat.Join("\n", Headline(q).Shorten(200), partsAbove(s.parts), sayPartsMarked.Fill(q.ID)))
	} else {
		s.add(chat.Code, s.show(s.safe.Detail, q.Detail))
	}
	if s.permits.WholeView && q.Agent.Dir != "" {
		s.add(chat.Prose, sayDirectory.Fill(s.show(s.safe.Dir, q.Agent.Dir)))
	}
}

// turnLength is how much of an agent's last message a card shows: a few screens of a phone.
const turnLength = 3000

func (s *sketch) add(style chat.Style, text chat.Text) { add(&s.view, style, text) }

func add(v *chat.View, style chat.Style, text chat.Text) {
	if strings.TrimSpace(text.En) != "" {
		v.Blocks = append(v.Blocks, chat.Block{Style: style, Text: text})
	}
}

func (s *sketch) take(text string, runes int) string {
	short := chat.Shorten(text, runes)
	s.cut = s.cut || short != text
	return short
}

func (s *sketch) takeEnd(text string, runes int) string {
	short := ending(text, runes)
	s.cut = s.cut || short != text
	return short
}

func ending(s string, runes int) string {
	start := len(s)
	for ; runes > 0 && start > 0; runes-- {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	if start == 0 {
		return s
	}
	return "…" + s[start:]
}

// show returns as much of a text as is allowed, made safe by its rule.
func (s *sketch) show(rule func(string) string, text string) chat.Text {
	return chat.Text{En: rule(s.take(text, s.allowed.prose))}
}

func (s *sketch) label(text string) chat.Text {
	return chat.Text{En: s.safe.Label(s.take(text, max(s.allowed.prose/8, 24)))}
}

func (s *sketch) description(text string) chat.Text {
	if s.permits.WholeView { // the exact rule of a wider permission
		return s.show(s.safe.Description, text)
	}
	runes := s.allowed.prose / 16
	if text = s.take(text, runes); runes < 20 {
		return chat.Text{}
	}
	return chat.Text{En: strings.TrimSpace(s.safe.Description(text))}
}

func (s *sketch) action(verb chat.Verb, option int) chat.Action {
	return chat.Action{Question: s.q.ID, Verb: verb, Option: option, Queue: s.stored.Queue}
}

func (s *sketch) choices() {
	q := s.q
	s.view.Multi = q.MultiSelect
	for i, o := range q.Options[:min(len(q.Options), s.allowed.options)] {
		c := chat.Choice{Position: i, Description: s.description(o.Description), Ticked: slices.Contains(s.stored.Ticks, i)}
		c.Label, c.Action = optionLabel(q, i, s.label), s.action(chat.Choose, i)
		switch {
		case c.Ticked:
			c.Action.Verb = chat.Untick
		case q.MultiSelect:
			c.Action.Verb = chat.Tick
		case s.permits.WholeView && i == question.Allow:
			c.Emphasis = chat.Primary
		case q.Kind == question.KindApproval && i == question.Deny:
			c.Emphasis = chat.Danger
		}
		s.view.Choices = append(s.view.Choices, c)
	}
	if !q.Accepts(question.CanChoose) {
		s.choicesAsText()
	}
	if more := len(q.Options) - s.allowed.options; more > 0 {
		s.cut = true
		s.add(chat.Prose, s.moreOptions(more))
	}
	if s.permits.WholeView && (s.cut || q.Incomplete || q.Obscured) {
		s.view.Choices = slices.DeleteFunc(s.view.Choices, func(c chat.Choice) bool { return c.Position != question.Deny })
	}
}

func (s *sketch) moreOptions(n int) chat.Text {
	if s.traits.OnlyButtons > 0 || !s.q.Accepts(question.CanChoose) {
		return sayMoreOptions.Fill(n)
	}
	return chat.Join(" ", sayMoreOptions.Fill(n), hintByLabel)
}

// choicesAsText shows options that cannot be chosen here.
func (s *sketch) choicesAsText() {
	lines := make([]chat.Text, len(s.view.Choices))
	for i, c := range s.view.Choices {
		lines[i] = chat.Text{En: "• %s"}.Fill(chat.Join(" — ", c.Label, c.Description))
	}
	s.add(chat.Prose, chat.Join("\n", lines...))
	s.view.Choices, s.view.Multi = nil, false
}

func (s *sketch) receipt() {
	prose := func(text string) chat.Text { return s.show(plain.Text, text) }
	if a := s.q.Answer; a != nil {
		if said := chat.Join("\n", chosen(s.q, prose), prose(a.Custom)); said.En != "" {
			s.add(chat.Strong, chat.Text{En: "→ %s"}.Fill(said))
		}
		s.add(chat.Quiet, answeredBy(*a))
	}
	if s.q.Note.Code != "terminal_only" { // a caveat says that, and where the terminal is
		s.add(chat.Prose, noteLine(s.q.Note, min(s.allowed.prose, 600)))
	}
}

func (s *sketch) caveats() {
	q := s.q
	deciding := s.permits.WholeView && q.Accepts(question.CanChoose)
	switch {
	case deciding && q.Incomplete && q.Note.Text != "": // the note may give another reason
		s.add(chat.Prose, sayTerminalAllows)
	case deciding && q.Incomplete:
		s.add(chat.Prose, sayIncomplete)
	case deciding && q.Obscured:
		s.add(chat.Prose, sayObscured.Fill(q.ID))
	}
	if s.cut && deciding && !q.Incomplete && !q.Obscured {
		s.add(chat.Prose, sayCutNoAllow.Fill(q.ID))
	} else if s.cut {
		s.add(chat.Quiet, sayCut.Fill(q.ID))
	}
	s.add(chat.Quiet, hiddenSecrets(q.Hidden))
	if q.Waits && len(q.Can) == 0 && !q.Secret { // a secret has a note that says so, and why
		s.add(chat.Prose, TerminalOnly(q))
	}
	if s.cut || deciding && q.Obscured {
		s.view.Link = s.link(q.ID)
	}
}

func (s *sketch) controls() {
	q, v := s.q, &s.view
	if v.Multi {
		s.add(chat.Quiet, hintTick)
		v.Submit = &chat.Button{Label: labelSubmit, Action: s.action(chat.Submit, 0), Emphasis: chat.Primary}
	}
	if q.Accepts(question.CanText) {
		s.freeText()
	}
	if q.Accepts(question.CanQueue) {
		timing := chat.Button{Label: labelHold, Action: chat.Action{Question: q.ID, Verb: chat.Timing, Queue: !s.stored.Queue}}
		if s.stored.Queue {
			timing.Label = labelNow
			s.add(chat.Prose, hintHeld)
		}
		v.Buttons = append(v.Buttons, timing)
	}
	s.skip()
}

func (s *sketch) skip() {
	if !s.q.Accepts(question.CanSkip) {
		return
	}
	skip := chat.Button{Label: labelSkip, Action: chat.Action{Question: s.q.ID, Verb: chat.Skip}}
	if s.permits.Stop {
		skip.Label = labelDismiss
	}
	s.view.Buttons = append(s.view.Buttons, skip)
}

// fewButtons stands for controls where nobody can type, and a message holds only a few buttons.
func (s *sketch) fewButtons() {
	q, v, room := s.q, &s.view, s.traits.OnlyButtons
	v.Link = s.link(q.ID)
	switch {
	case len(q.Can) == 0:
		return
	case s.permits.WholeView && len(v.Choices) > room:
		v.Choices = v.Choices[:question.AllowWider]
	case v.Multi || len(v.Choices) > room:
		s.choicesAsText()
	}
	switch {
	case len(v.Choices) > 0:
	case v.Link != nil:
		s.add(chat.Prose, hintAnswerOnPage)
	default:
		s.add(chat.Prose, hintAnswerAtDesk.Fill(q.ID))
	}
	if len(v.Choices) < room {
		s.skip()
	}
}

func (s *sketch) freeText() {
	q, v := s.q, &s.view
	if !s.traits.Forms {
		switch {
		case s.permits.WholeView:
			v.Footer = hintDeny.Fill(s.traits.CommandPrefix)
		case s.permits.Stop:
			v.Footer = hintPrompt
		default:
			v.Footer = hintReply
		}
		return
	}
	v.Submit = &chat.Button{Label: labelSubmit, Action: s.action(chat.Submit, 0), Emphasis: chat.Primary}
	switch {
	case q.Kind == question.KindPlan:
		v.Field, v.Submit.Label, v.Submit.Emphasis = promptFeedback, labelFeedback, chat.Ordinary
	case s.permits.WholeView:
		v.Field, v.Submit.Label, v.Submit.Emphasis = promptReason, labelDenyWhy, chat.Ordinary
	case s.permits.Stop:
		v.Field, v.Submit.Label = promptNext, labelSend
	case v.Multi:
		v.Field = promptAdd
	case len(v.Choices) > 0:
		v.Field = promptOther
	default:
		v.Field = promptAnswer
	}
}
