package conformance

import (
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/beckon/beckon/question"
)

// randomKills kills Beckon while answers of every kind are on their way, as often as
// BECKON_TEST_KILLS says. It judges each card by what the model was given.
func randomKills(s *scene) {
	kills, _ := strconv.Atoi(os.Getenv("BECKON_TEST_KILLS"))
	if kills == 0 {
		s.T.Skip("scripts/crash runs this")
	}
	random := rand.New(rand.NewPCG(1, 0))
	kill := func() {
		// This is the dice, not a wait for anything. Most fall in the first milliseconds, where the mark is.
		<-time.After(time.Duration(random.Float64() * random.Float64() * float64(60*time.Millisecond)))
		s.restart()
	}
	rounds := []func(*scene, func()) question.Question{killedAtQuestion}
	if s.agent.Approvals != Silent {
		rounds = append(rounds, killedAtAllow)
	}
	if s.agent.Approvals == Answered && s.agent.Cannot["deny with a reason"] == "" {
		rounds = append(rounds, killedAtDeny)
	}
	if s.agent.Turns == Answered {
		rounds = append(rounds, killedAtTurn)
	}
	ends := map[question.State]int{}
	for i := range kills {
		s.AwaitIdle()
		ends[s.settled(rounds[i%len(rounds)](s, kill)).State]++
	}
	s.T.Logf("%s: %d kills; the cards ended %v", s.agent.Name, kills, ends)
}

func killedAtQuestion(s *scene, kill func()) question.Question {
	q := s.ask()
	if len(q.Can) == 0 {
		s.Choose(0)
		kill()
		return q
	}
	s.answer(q, option(1))
	if kill(); s.arrivedOnce(q, q.Options[1].Label) {
		s.neverHeard(q.Options[0].Label)
	} else {
		s.Choose(0)
	}
	return q
}

func killedAtAllow(s *scene, kill func()) question.Question {
	q, made := s.run()
	if len(q.Can) == 0 {
		s.Allow()
	} else {
		s.answer(q, option(question.Allow))
	}
	kill()
	switch q = s.settled(q); q.State {
	case question.Undelivered:
		if made() {
			s.T.Error("the card says that the answer did not arrive, and the command ran")
		}
		fallthrough
	case question.Unconfirmed:
		s.Allow()
	}
	s.await("the command to run", made)
	return q
}

func killedAtDeny(s *scene, kill func()) question.Question {
	q, made := s.run()
	reason := s.word("because")
	s.answer(q, question.Reply{Options: []int{question.Deny}, Text: reason})
	if kill(); !s.arrivedOnce(q, reason) {
		s.Allow()
	} else if s.AwaitIdle(); made() {
		s.T.Error("the card says that the denial arrived, and the command ran")
	}
	return q
}

func killedAtTurn(s *scene, kill func()) question.Question {
	q, prompt := s.finish(), s.word("next")
	s.answer(q, question.Reply{Text: prompt})
	kill()
	s.arrivedOnce(q, prompt)
	return q
}
