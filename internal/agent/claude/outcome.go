package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// verdict is how a permission request was decided. It is empty if that is not known.
type verdict string

const (
	allowed   verdict = "allowed"
	denied    verdict = "denied"
	dismissed verdict = "dismissed" // Escape, or a plain No
	timedOut  verdict = "timed out" // Claude Code gave up on a question, and went on
)

// byHook is the decider of a verdict that a hook gave.
const byHook = "hook"

// outcome is what Claude Code has shown of one call.
type outcome struct {
	Ended   bool                `json:"ended,omitempty"`
	Verdict verdict             `json:"verdict,omitempty"`
	Decider string              `json:"decider,omitempty"` // only the transcript knows
	Reason  string              `json:"reason,omitempty"`  // typed beside a No
	Answers map[string]spelling `json:"answers"`
	Digest  string              `json:"digest,omitempty"` // of the result's text
	Text    string              `json:"text,omitempty"`   // the result as the model got it, if it can hold a person's words
	Mode    string              `json:"mode,omitempty"`   // the permission mode afterwards; only hook events know
}

// outcomeOfResult is the outcome of a call that gave this structured result.
func outcomeOfResult(result json.RawMessage) outcome {
	var found struct {
		Answers      map[string]string
		Annotations  map[string]annotation
		AFKTimeoutMS float64
	}
	o := outcome{Ended: true, Verdict: allowed}
	if jsonlimit.Unmarshal(result, &found) != nil || found.Answers == nil { // not the question tool's
		return o
	}
	if found.AFKTimeoutMS > 0 {
		o.Verdict = timedOut
	}
	o.Answers = map[string]spelling{}
	for text, answer := range found.Answers {
		o.Answers[text] = spelling{answer, found.Annotations[text].Notes}
	}
	return o
}

// maxTextBytes holds any result that Claude Code gives its model whole.
const maxTextBytes = 256 << 10

// outcomeOfText is the outcome of a call of which only the model's result is known.
func outcomeOfText(result json.RawMessage) outcome {
	text := textOf(result)
	if !strings.HasPrefix(text, "The user doesn't want to proceed with this tool use.") {
		return outcome{Ended: true, Digest: digestOf(text), Text: text[:min(len(text), maxTextBytes)]}
	}
	if _, reason, ok := strings.Cut(text, "the user said:\n"); ok {
		return outcome{Ended: true, Verdict: denied, Decider: "user", Reason: reason}
	}
	return outcome{Ended: true}
}

// or fills what o does not know from other.
func (o outcome) or(other outcome) outcome {
	o.Ended = o.Ended || other.Ended
	o.Decider, o.Digest = cmp.Or(o.Decider, other.Decider), cmp.Or(o.Digest, other.Digest)
	o.Text, o.Mode = cmp.Or(o.Text, other.Text), cmp.Or(o.Mode, other.Mode)
	if o.Verdict == "" {
		o.Verdict, o.Reason = other.Verdict, other.Reason
	}
	if o.Answers == nil {
		o.Answers = other.Answers
	}
	return o
}

// common returns what holds for a request that belongs to one of these calls, whichever it is.
func common(outcomes []outcome) outcome {
	if len(outcomes) == 0 {
		return outcome{}
	}
	first := outcomes[0]
	ended := !slices.ContainsFunc(outcomes, func(o outcome) bool { return !o.Ended })
	if slices.ContainsFunc(outcomes, func(o outcome) bool {
		return o.Verdict != first.Verdict || o.Decider != first.Decider || o.Reason != first.Reason ||
			o.Digest != first.Digest || !maps.Equal(o.Answers, first.Answers)
	}) {
		return outcome{Ended: ended}
	}
	first.Ended = ended
	return first
}

// meaning says what the outcome means for an ask, which goes on while that may still change.
func (o outcome) meaning(asked []question.Question) source.Outcome {
	first := asked[0]
	if o.Verdict == "" && denies(first) && o.Digest == digestOf(denial(first)) {
		o.Verdict = denied
	}
	switch ours := o.ours(asked); {
	case !o.Ended && (o.Verdict == "" || ours || !first.Kind.Permits().WholeView):
		return source.Outcome{}
	case o.Verdict == "":
		return source.Ended(movedOn)
	case o.Verdict == dismissed:
		return source.Dropped(dismissedInTerminal)
	case o.Verdict == timedOut:
		return source.Expired(gaveUp)
	case ours:
		return o.passedOn(asked)
	}
	elsewhere := source.Elsewhere(o.answersTo(asked)...)
	if slices.ContainsFunc(asked, func(q question.Question) bool { return q.Answer != nil }) {
		return elsewhere.With(settledFirst)
	}
	return elsewhere
}

// ours reports whether Claude Code took the decision that the hook was given.
func (o outcome) ours(asked []question.Question) bool {
	switch first := asked[0]; {
	case !source.Marked(first) || o.Decider != byHook && o.Decider != "":
		return false
	case denies(first):
		return o.Verdict == denied
	case first.Kind.Permits().WholeView:
		return o.Verdict == allowed
	}
	return o.Verdict == allowed && o.Answers != nil && !slices.ContainsFunc(asked, func(q question.Question) bool {
		held, found := o.Answers[q.Question] // Claude Code loses an answer whose question's text is no good as a key
		return q.Answer == nil || found && held != spell(q)
	})
}

// passedOn looks for the person's words in the result that the model got. The
// answers that Claude Code records beside that are only an echo of the hook's.
func (o outcome) passedOn(asked []question.Question) source.Outcome {
	switch first := asked[0]; {
	case denies(first) && o.Digest != digestOf(denial(first)) && !strings.Contains(o.Text, first.Answer.Custom):
		return source.Ended(source.Changed)
	case first.Kind.Permits().WholeView:
		return source.Taken()
	}
	var given, lost int
	for _, q := range asked {
		said := spell(q)
		switch {
		case said == spelling{}:
		case o.Answers[q.Question] == said && (o.Text == "" || said.in(o.Text)):
			given++
		default:
			lost++
		}
	}
	switch {
	case lost == 0:
		return source.Taken()
	case given == 0 && !strings.Contains(o.Text, `"="`):
		return source.Dropped(notPassedOn)
	}
	return source.Ended(source.Changed)
}

func (o outcome) answersTo(asked []question.Question) []*question.Answer {
	answers := make([]*question.Answer, len(asked))
	for i, q := range asked {
		answers[i] = o.answerTo(q)
	}
	return answers
}

// answerTo returns what was decided in Claude Code, or nil if that is not known.
func (o outcome) answerTo(q question.Question) *question.Answer {
	var answer *question.Answer
	switch {
	case q.Kind.Permits().WholeView && o.Verdict == denied:
		answer = source.Verdict(q, question.Deny, o.Reason)
	case q.Kind.Permits().WholeView:
		answer = source.Verdict(q, question.Allow, "")
	case o.Answers != nil:
		answer = o.Answers[q.Question].read(q)
	default:
		return nil
	}
	if o.Decider != "" && !strings.HasPrefix(o.Decider, "user") {
		answer.By = "claude:" + o.Decider // another hook, or a rule
	}
	return answer
}
