// Package plugin is the source contract as JSON lines on stdio, for code that
// runs inside an agent. docs/extending.md is its manual.
//
// The process is a caller that waits, so it needs no more of a daemon than
// `beckon ask` does. Only the list of agents needs one on the same machine.
package plugin

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// Line is one line of input.
type Line struct {
	Type string `json:"type"`
	question.Ask
	Agent Agent `json:"agent"`

	// Of an agent.
	State string `json:"state"`
	Typed bool   `json:"typed"`

	// Of an ask or a turn.
	Arguments json.RawMessage   `json:"arguments"`
	Delay     question.Duration `json:"delay"`
	Message   string            `json:"message"`
	Error     *string           `json:"error"`
	Commands  string            `json:"commands"`

	// Of an outcome.
	Outcome string  `json:"outcome"`
	Answers []Given `json:"answers"`
}

// Agent is the conversation that a line is about.
type Agent struct {
	Kind    string `json:"kind"`
	Session string `json:"session"`
	Dir     string `json:"dir"`
	Title   string `json:"title"`
	Version string `json:"version"`
	PID     int    `json:"pid"` // the parent process, if it is left out
}

// Given is what the agent took for one question: the one with this ID, or else the one in its position.
type Given struct {
	ID       string   `json:"id,omitempty"`
	Options  []int    `json:"options,omitempty"`
	Selected []string `json:"selected,omitempty"` // what is no label counts as free text
	Custom   string   `json:"custom,omitempty"`
	By       string   `json:"by,omitempty"`
}

// Reply is one line of output.
type Reply struct {
	Type string `json:"type"` // answer, closed or error
	Key  string `json:"key,omitempty"`

	Answers []Answer `json:"answers,omitempty"`
	Allow   bool     `json:"allow,omitempty"`
	Text    string   `json:"text,omitempty"`

	Error string `json:"error,omitempty"`
}

// Answer is one question's part of a Reply.
type Answer struct {
	question.ResultAnswer
	Options []int `json:"options,omitempty"`
}

const stateGone = "gone"

// ask returns what an ask line or a turn line raises.
func (l Line) ask(of source.Agent) (ask question.Ask, err error) {
	ask = l.Ask
	ask.Source, ask.Async, ask.Memo = "", false, nil
	ask.Agent = question.Agent{Kind: of.Kind, Session: of.Session, Dir: of.Dir, Title: of.Title}
	switch {
	case l.Type == "turn":
		prompt := question.Finished(l.Message)
		if l.Error != nil {
			prompt = question.FailedWith(*l.Error)
		}
		if l.Commands != "" {
			prompt.Rule = &question.Rule{Commands: l.Commands}
		}
		ask.Kind, ask.Prompts, ask.OnScreen = question.KindTurn, []question.Prompt{prompt}, true
	case ask.Kind.Grants() && len(ask.Prompts) != 1:
		return ask, question.Refuse(question.Invalid, "an approval or a plan is one question, not %d: send a line for each", len(ask.Prompts))
	case ask.Kind.Grants():
		if ask.Prompts[0].Detail == "" {
			ask.Prompts[0].Detail = source.ListArguments(l.Arguments)
		}
		if ask.OnScreen {
			ask.Prompts[0] = source.Fit(ask.Prompts[0])
		}
	case len(ask.Prompts) == 0 && l.Arguments != nil:
		ask.Prompts, err = question.ParseArguments(l.Arguments)
		return ask, cmp.Or(err, check(ask))
	}
	// Only the tool ask_user_question has a deadline of Beckon's.
	ask.Timeout = cmp.Or(ask.Timeout, new(question.Duration))
	if ask.OnScreen && len(ask.Prompts) > 0 && check(ask) != nil { // the agent waits all the same
		ask.Announce, ask.Prompts = true, []question.Prompt{{Question: ask.Agent.Product() + " waits in a dialog that Beckon cannot show."}}
	}
	return ask, check(ask)
}

func check(ask question.Ask) error {
	_, err := ask.Questions()
	return err
}

// answerOf returns the reply that hands over the answers of an ask.
func answerOf(key string, asked []question.Question) Reply {
	reply := Reply{Type: "answer", Key: key}
	for i, entry := range question.ResultOf(asked).Answers {
		reply.Answers = append(reply.Answers, Answer{entry, cmp.Or(asked[i].Answer, &question.Answer{}).Options})
	}
	switch first, permits := reply.Answers[0], asked[0].Kind.Permits(); {
	case permits.WholeView:
		reply.Allow, reply.Text = len(first.Options) > 0 && !slices.Contains(first.Options, question.Deny), first.Custom
	case permits.Stop:
		reply.Text = source.PromptOf(asked[0])
	}
	return reply
}

// Ending is how a plugin says that an ask has ended.
type Ending struct {
	Outcome string        `json:"outcome"`
	Answers []Given       `json:"answers,omitempty"`
	Note    question.Note `json:"note,omitzero"`
}

func (e Ending) check() error {
	if !slices.Contains([]string{"taken", "heard", "changed", "elsewhere", "dropped", "ended"}, e.Outcome) {
		return question.Refuse(question.Invalid, "unknown outcome %.40q: use taken, heard, changed, elsewhere, dropped or ended", e.Outcome)
	}
	return nil
}

// reports says what the ending means for the ask's questions.
func (e Ending) reports(asked []question.Question) []question.Report {
	var answers []*question.Answer
	for _, q := range asked {
		answers = append(answers, e.answerTo(q))
	}
	why := source.Cancelled
	if asked[0].Kind.Permits().Stop {
		why = source.Overtaken(asked[0].Agent.Product())
	}
	var outcome source.Outcome
	switch e.Outcome {
	case "taken":
		outcome = source.Taken()
	case "heard":
		outcome = source.Heard(answers...)
	case "changed":
		outcome = source.Ended(source.Changed)
	case "elsewhere":
		outcome = source.Elsewhere(answers...)
	case "dropped":
		outcome = source.Dropped(why)
	default:
		outcome = source.Ended(why)
	}
	if e.Note != (question.Note{}) {
		outcome = outcome.With(e.Note)
	}
	return outcome.Reports(asked)
}

// answerTo returns what the agent took for a question, or nil if that is not known.
func (e Ending) answerTo(q question.Question) *question.Answer {
	at := slices.IndexFunc(e.Answers, func(g Given) bool { return g.ID != "" && g.ID == q.Name })
	if at < 0 && q.Index < len(e.Answers) && e.Answers[q.Index].ID == "" {
		at = q.Index
	}
	if at < 0 {
		return nil
	}
	given := e.Answers[at]
	texts := given.Selected
	for _, i := range given.Options {
		if given.Selected == nil && i >= 0 && i < len(q.Options) {
			texts = append(texts, q.Options[i].Label)
		}
	}
	answer := source.AnswerOf(q, texts...)
	answer.Custom, answer.By = cmp.Or(given.Custom, answer.Custom), given.By
	answer.Skipped = answer.Skipped && answer.Custom == ""
	return answer
}
