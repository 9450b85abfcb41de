package conformance

import (
	"slices"
	"time"

	"github.com/beckon/beckon/question"
)

func weWin(s *scene) {
	q := s.ask()
	s.answer(q, option(1))
	s.awaitHeard(q.Options[1].Label)
	s.AwaitState(q.ID, question.Delivered)
	s.neverHeard(q.Options[0].Label)
}

func keyboardWins(s *scene) {
	text, red, blue := "Which "+s.word("colour")+"?", s.word("Red"), s.word("Blue")
	s.Ask(text, red, blue)
	q := s.card(question.KindQuestion, text)
	s.Choose(1)
	s.awaitHeard(blue)
	q = s.AwaitState(q.ID, question.Elsewhere)
	if s.agent.Questions == Answered && (q.Answer == nil || !slices.Equal(q.Answer.Selected, []string{blue})) {
		s.T.Errorf("the card holds the answer %+v, want %s", q.Answer, blue)
	}
	if err := s.try(q, option(0)); question.ReasonOf(err) != question.Closed {
		s.T.Errorf("a late answer got %v", err)
	}
	s.neverHeard(red)
}

// bothAtOnce gives the two answers within 10 ms, in either order. The card must name the one that the model got.
func bothAtOnce(s *scene) {
	for _, lead := range []time.Duration{0, 5 * time.Millisecond, 10 * time.Millisecond} {
		s.AwaitIdle()
		q := s.ask()
		typed, ours := q.Options[0].Label, q.Options[1].Label
		tapped := make(chan struct{})
		time.AfterFunc(lead, func() {
			defer close(tapped)
			_ = s.try(q, option(1)) // refused, if it loses
		})
		s.Choose(0)
		<-tapped
		q = s.settled(q)
		winner, loser := typed, ours
		if q.State == question.Delivered {
			winner, loser = ours, typed
		} else if q.State != question.Elsewhere {
			s.T.Fatalf("the question ended %s (%s)", q.State, q.Note.Text)
		}
		s.awaitHeard(winner)
		s.AwaitIdle()
		// An agent that takes both must have the second named on the card.
		if q = s.settled(q); q.Note.Code != "second_answer" {
			s.neverHeard(loser)
		}
	}
}

func weAllow(s *scene) {
	q, made := s.run()
	if made() {
		s.T.Fatal("the command ran before it was allowed")
	}
	s.awaitListed(q.Agent, question.AgentWaiting)
	s.answer(q, option(question.Allow))
	s.await("the command to run", made)
	s.AwaitState(q.ID, question.Delivered)
}

func keyboardAllows(s *scene) {
	q, made := s.run()
	s.Allow()
	s.await("the command to run", made)
	if q = s.AwaitState(q.ID, question.Elsewhere); q.Answer != nil && !slices.Equal(q.Answer.Options, []int{question.Allow}) {
		s.T.Errorf("the card holds the answer %+v", q.Answer)
	}
}

func denyWithReason(s *scene) {
	q, made := s.run()
	reason := s.word("because")
	s.answer(q, question.Reply{Options: []int{question.Deny}, Text: reason})
	s.awaitHeard(reason)
	s.AwaitState(q.ID, question.Delivered)
	if s.AwaitIdle(); made() {
		s.T.Error("the command ran")
	}
}

func killedBeforeMark(s *scene) {
	q := s.ask()
	s.restart()
	if again := s.card(question.KindQuestion, q.Question); again.ID != q.ID {
		s.T.Fatalf("the question came back as another: %+v", again)
	}
	s.answer(q, option(1))
	s.awaitHeard(q.Options[1].Label)
	s.AwaitState(q.ID, question.Delivered)
}

// killedAfterMark allows the answer to be lost, if the card says so. It never allows two, or a false receipt.
func killedAfterMark(s *scene) {
	q := s.ask()
	s.answer(q, option(1))
	s.killAfterMark(q)
	if !s.arrivedOnce(q, q.Options[1].Label) {
		s.Choose(0)
	}
}

func (s *scene) arrivedOnce(q question.Question, text string) bool {
	s.T.Helper()
	switch q = s.settled(q); {
	case q.State == question.Delivered, q.State == question.Unconfirmed && s.program.Heard(text) > 0:
		s.awaitHeard(text)
		return true
	case q.State == question.Unconfirmed || q.State == question.Undelivered:
		s.neverHeard(text)
	default:
		s.T.Fatalf("the question ended %s (%s)", q.State, q.Note.Text)
	}
	return false
}

func beckonDown(s *scene) {
	s.Stop()
	text, blue := "Which "+s.word("colour")+"?", s.word("Blue")
	s.Ask(text, s.word("Red"), blue)
	s.Choose(1)
	s.awaitHeard(blue)
	s.AwaitIdle()
	s.Serve()
	s.ask() // by now Beckon has caught up
	s.cards(question.KindQuestion, text, 0)
	s.Choose(0)
}

func finishedTurn(s *scene) {
	q := s.finish()
	if q.Failed || q.Header != "Finished" {
		s.T.Errorf("the turn is %+v", q)
	}
	s.awaitListed(q.Agent, question.AgentIdle)
	s.restart()
	s.awaitListed(q.Agent, question.AgentIdle)
	if s.agent.Turns == Answered {
		s.reply(q)
	}
}

func (s *scene) reply(turn question.Question) {
	s.T.Helper()
	prompt := "Yes, do " + s.word("step")
	s.answer(turn, question.Reply{Text: prompt})
	s.awaitHeard(prompt)
	s.AwaitState(turn.ID, question.Delivered)
}

func failedTurn(s *scene) {
	s.Fail()
	var q question.Question
	s.await("a failed turn", func() bool {
		open := s.open()
		if i := slices.IndexFunc(open, func(q question.Question) bool { return q.Failed }); i >= 0 {
			q = open[i]
		}
		return q.Failed
	})
	s.awaitListed(q.Agent, question.AgentFailed)
	s.reply(q)
}

func draftSurvives(s *scene) {
	q, draft := s.finish(), s.word("draft")
	kept := s.Draft(draft)
	s.reply(q)
	if s.AwaitIdle(); !kept() {
		s.T.Error("the draft is gone")
	}
	s.neverHeard(draft)
}

func promptWins(s *scene) {
	q, typed := s.finish(), s.word("typed")
	s.Prompt(typed)
	s.awaitHeard(typed)
	if q = s.settled(q); q.State != question.Withdrawn {
		s.T.Errorf("the turn ended %s", q.State)
	}
	late := s.word("late")
	if s.try(q, question.Reply{Text: late}) == nil {
		s.T.Error("a reply was taken for a turn that was overtaken")
	}
	s.neverHeard(late)
}

func killedAroundTurn(s *scene) {
	for _, kill := range []func(question.Question){func(question.Question) { s.restart() }, s.killAfterMark} {
		s.AwaitIdle()
		q, prompt := s.finish(), s.word("next")
		s.answer(q, question.Reply{Text: prompt})
		kill(q)
		s.arrivedOnce(q, prompt)
	}
}

func anotherConversation(s *scene) {
	q, stray := s.finish(), s.word("stray")
	s.Clear()
	_ = s.try(q, question.Reply{Text: stray}) // refused, if Beckon has seen the change already
	q = s.settled(q)
	inDoubt := q.State == question.Unconfirmed && !q.SentAt.IsZero() // it was handed over as the conversation ended
	if q.State != question.Withdrawn && q.State != question.Undelivered && !inDoubt {
		s.T.Errorf("the turn ended %s", q.State)
	}
	s.neverHeard(stray)
}

func twoAgents(s *scene) {
	text, red, blue := "Which "+s.word("colour")+"?", s.word("Red"), s.word("Blue")
	s.Ask(text, red, blue)
	first := s.card(question.KindQuestion, text)
	other := s.program.Open()
	other.AwaitIdle()
	other.Ask(text, red, blue)
	second := s.cards(question.KindQuestion, text, 2)[1]
	if first.Agent.ID() == second.Agent.ID() {
		s.T.Errorf("both are asked by %+v", first.Agent)
	}

	// Had the answer gone to the first agent, its keyboard would have nothing left to choose.
	s.answer(second, option(1))
	s.awaitHeard(blue)
	s.AwaitState(second.ID, question.Delivered)
	s.Choose(0)
	s.awaitHeard(red)
	s.AwaitState(first.ID, question.Elsewhere)
}

func agentKilled(s *scene) {
	q := s.ask()
	s.Kill()
	s.AwaitState(q.ID, question.Withdrawn)
	s.awaitListed(q.Agent, "")
}
