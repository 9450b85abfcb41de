package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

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
	Digest  string              `json:"digest,omitempty"` // of the result's text, if nothing else tells the verdict
}

// outcomeOfResult is the outcome of a call that gave this structured result.
func outcomeOfResult(result json.RawMessage) outcome {
	var found struct {
		Answers      map[string]string
		Annotations  map[string]annotation
		AFKTimeoutMS float64
	}
	o := outcome{Ended: true, Verdict: allowed}
	if json.Unmarshal(result, &found) != nil || found.Answers == nil { // not the question tool's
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

// outcomeOfText is the outcome of a call of which only the model's result is known.
func outcomeOfText(result json.RawMessage) outcome {
	var text string
	_ = json.Unmarshal(result, &text) // a refusal is always a string
	if !strings.HasPrefix(text, "The user doesn't want to proceed with this tool use.") {
		return outcome{Ended: true, Digest: digestOf(text)}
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

// reports says what the outcome means for an ask. It returns none while that may still change.
func (o outcome) reports(asked []question.Question) []question.Report {
	first := asked[0]
	whole := func(state question.State, note question.Note) []question.Report {
		return []question.Report{{Ask: first.Ask, State: state, Note: note}}
	}
	if o.Verdict == "" && denies(first) && o.Digest == digestOf(denial(first)) {
		o.Verdict = denied
	}
	ours := sent(asked) && (o.Decider == byHook || o.Decider == "") && o.agrees(asked)
	switch {
	case !o.Ended && (o.Verdict == "" || ours || !first.Kind.Grants()):
		return nil
	case o.Verdict == "":
		return whole(question.Withdrawn, movedOn)
	case o.Verdict == dismissed:
		return whole(question.Undelivered, dismissedInTerminal)
	case o.Verdict == timedOut:
		return whole(question.Expired, gaveUp)
	case ours:
		return whole(question.Delivered, question.Note{})
	}
	reports := make([]question.Report, len(asked))
	for i, q := range asked {
		reports[i] = question.Report{ID: q.ID, State: question.Elsewhere, Answer: o.answerTo(q)}
		if q.Answer != nil {
			reports[i].Note = overtaken
		}
	}
	return reports
}

// sent reports whether the hook may have been given the ask's answers.
func sent(asked []question.Question) bool { return !asked[0].SentAt.IsZero() }

// agrees reports whether Claude Code did as the ask's answers say.
func (o outcome) agrees(asked []question.Question) bool {
	switch first := asked[0]; {
	case denies(first):
		return o.Verdict == denied
	case first.Kind.Grants():
		return o.Verdict == allowed
	}
	return o.Verdict == allowed && o.Answers != nil && !slices.ContainsFunc(asked, func(q question.Question) bool {
		return q.Answer == nil || o.Answers[q.Question] != spell(q)
	})
}

// answerTo returns what was decided in Claude Code, or nil if that is not known.
func (o outcome) answerTo(q question.Question) *question.Answer {
	var answer *question.Answer
	switch {
	case q.Kind.Grants():
		choice := question.Allow
		if o.Verdict == denied {
			choice = question.Deny
		}
		answer = &question.Answer{Options: []int{choice}, Selected: []string{q.Options[choice].Label}, Custom: o.Reason}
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
