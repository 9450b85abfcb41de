package chat

import (
	"net/url"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// Draw returns a question's card, as full as the platform can take it.
func Draw(q question.Question, p Platform) View {
	view, _ := painter{platform: p}.draw(q, Card{})
	return view
}

// painter draws the cards of one platform.
type painter struct {
	platform Platform
	webURL   string
}

// allowance is how much of a question a card may show, in characters and options.
type allowance struct{ context, prose, options int }

// allowances are tried in turn: the lead-up goes first, then the ends of long
// texts, and options last. None of the platforms takes the first one's prose.
var allowances = [...]allowance{
	{1300, 40000, 100}, {300, 40000, 100}, {0, 40000, 100},
	{0, 8000, 100}, {0, 3000, 100}, {0, 1500, 100}, {0, 700, 100}, {0, 300, 100}, {0, 190, 100},
	{0, 190, 50}, {0, 190, 25}, {0, 100, 10}, {0, 40, 3},
}

// draw returns the fullest view that fits, and whether it shows all that an Allow rests on.
func (p painter) draw(q question.Question, card Card) (view View, whole bool) {
	if !card.Bare {
		for _, allowed := range allowances {
			s := sketch{painter: p, q: q, card: card, allowed: allowed}
			if s.fill(); p.platform.Fits(s.view) {
				return s.view, !s.cut
			}
		}
	}
	return p.bare(q), false
}

// bare is a card with nothing on it that a platform could object to.
func (p painter) bare(q question.Question) View {
	title, tone := standing(q)
	return View{
		Question: q.ID, Summary: title, Tone: tone, Title: title, Link: p.webLink(q),
		Blocks: []Block{{Quiet, agentName(q.Agent)}, {Prose, sayBare.f(q.ID)}},
	}
}

func (p painter) webLink(q question.Question) *Link {
	if p.webURL == "" {
		return nil
	}
	return &Link{labelWeb, p.webURL + "/#q=" + url.QueryEscape(q.ID)}
}

// sketch is one try at a card.
type sketch struct {
	painter
	q       question.Question
	card    Card
	allowed allowance

	view View
	cut  bool // some text is not shown to its end
}

func (s *sketch) fill() {
	q := s.q
	state, tone := standing(q)
	var position Text
	if q.Count > 1 {
		position = Text{"%d of %d", "第 %d 个，共 %d 个"}.f(q.Index+1, q.Count)
	}
	s.view = View{
		Question: q.ID, Tone: tone, Title: join(dot, state, position, line(q.Header, 50)),
		Summary: join(dot, state, projectName(q.Agent), line(q.Question, 80)), Footer: Text{En: q.ID},
	}
	s.add(Quiet, join("\n", origin(q.Agent), line(q.Agent.Title, 60)))
	if awaits(q) && q.Context != "" && s.allowed.context > 0 {
		s.add(Quiet, Text{En: "“" + plain.Text(ending(q.Context, s.allowed.context)) + "”"})
	}
	s.add(Strong, s.prose(q.Question))
	s.add(Code, s.prose(q.Detail))
	if q.Kind.Grants() && q.Agent.Dir != "" {
		s.add(Prose, sayDirectory.f(s.prose(q.Agent.Dir)))
	}
	if q.Accepts(question.CanChoose) {
		s.choices()
	}
	s.receipt()
	s.caveats()
	s.controls()
}

func (s *sketch) add(style Style, text Text) {
	if strings.TrimSpace(text.En) != "" {
		s.view.Blocks = append(s.view.Blocks, Block{style, text})
	}
}

func (s *sketch) take(text string, runes int) string {
	short := Shorten(text, runes)
	s.cut = s.cut || short != text
	return short
}

func (s *sketch) prose(text string) Text { return Text{En: plain.Text(s.take(text, s.allowed.prose))} }

func (s *sketch) label(text string) Text {
	return Text{En: plain.Line(s.take(text, max(s.allowed.prose/8, 24)))}
}

func (s *sketch) description(text string) Text {
	if s.q.Kind.Grants() { // the exact rule of a wider permission
		return s.prose(text)
	}
	runes := s.allowed.prose / 16
	if text = s.take(text, runes); runes < 20 {
		return Text{}
	}
	return Text{En: strings.TrimSpace(plain.Text(text))}
}

func ending(s string, runes int) string {
	if all := []rune(s); len(all) > runes {
		return "…" + string(all[len(all)-runes:])
	}
	return s
}

func (s *sketch) action(verb Verb, option int) Action {
	return Action{Question: s.q.ID, Verb: verb, Option: option, Queue: s.card.Queue}
}

func (s *sketch) choices() {
	q := s.q
	s.view.Multi = q.MultiSelect
	for i, o := range q.Options[:min(len(q.Options), s.allowed.options)] {
		c := Choice{Position: i, Description: s.description(o.Description), Ticked: slices.Contains(s.card.Ticks, i)}
		c.Label, c.Action = optionLabel(q, i, s.label), s.action(Choose, i)
		switch {
		case c.Ticked:
			c.Action.Verb = Untick
		case q.MultiSelect:
			c.Action.Verb = Tick
		case q.Kind.Grants() && i == question.Allow:
			c.Emphasis = Primary
		case q.Kind == question.KindApproval && i == question.Deny:
			c.Emphasis = Danger
		}
		s.view.Choices = append(s.view.Choices, c)
	}
	if more := len(q.Options) - len(s.view.Choices); more > 0 {
		s.cut = true
		s.add(Prose, sayMoreOptions.f(more))
	}
	if q.Kind.Grants() && (s.cut || q.Incomplete) {
		s.view.Choices = slices.DeleteFunc(s.view.Choices, func(c Choice) bool { return c.Position != question.Deny })
	}
}

func (s *sketch) receipt() {
	if a := s.q.Answer; a != nil {
		if said := join("\n", chosen(s.q, s.prose), s.prose(a.Custom)); said.En != "" {
			s.add(Strong, Text{En: "→ %s"}.f(said))
		}
		if a.By != "" {
			s.add(Quiet, sayBy.f(line(a.By, 80)))
		}
	}
	s.add(Prose, noteText(s.q.Note).line(min(s.allowed.prose, 600)))
}

func (s *sketch) caveats() {
	deciding := s.q.Kind.Grants() && s.q.Accepts(question.CanChoose)
	switch {
	case deciding && s.q.Incomplete:
		s.add(Prose, sayIncomplete)
	case deciding && s.cut:
		s.add(Prose, sayCutNoAllow.f(s.q.ID))
	case s.cut:
		s.add(Quiet, sayCut.f(s.q.ID))
	}
	if s.cut {
		s.view.Link = s.webLink(s.q)
	}
}

func (s *sketch) controls() {
	q, v := s.q, &s.view
	if v.Multi {
		s.add(Quiet, hintTick)
		v.Submit = &Button{labelSubmit, s.action(Submit, 0), Primary}
	}
	if q.Accepts(question.CanText) {
		s.freeText()
	}
	if q.Accepts(question.CanQueue) {
		timing := Button{Label: labelHold, Action: Action{Question: q.ID, Verb: Timing, Queue: !s.card.Queue}}
		if s.card.Queue {
			timing.Label = labelNow
			s.add(Prose, hintHeld)
		}
		v.Buttons = append(v.Buttons, timing)
	}
	if q.Accepts(question.CanSkip) {
		v.Buttons = append(v.Buttons, Button{Label: labelSkip, Action: Action{Question: q.ID, Verb: Skip}})
	}
}

func (s *sketch) freeText() {
	q, v := s.q, &s.view
	if traits := s.platform.Traits(); !traits.Forms {
		hint := hintReply
		if q.Kind.Grants() {
			hint = hintDeny.f(traits.CommandPrefix)
		}
		v.Footer = join(dot, hint, v.Footer)
		return
	}
	v.Submit = &Button{labelSubmit, s.action(Submit, 0), Primary}
	switch {
	case q.Kind == question.KindApproval:
		v.Field, v.Submit.Label, v.Submit.Emphasis = promptReason, labelDenyWhy, Ordinary
	case q.Kind == question.KindPlan:
		v.Field, v.Submit.Label, v.Submit.Emphasis = promptFeedback, labelFeedback, Ordinary
	case v.Multi:
		v.Field = promptAdd
	case len(v.Choices) > 0:
		v.Field = promptOther
	default:
		v.Field = promptAnswer
	}
}
