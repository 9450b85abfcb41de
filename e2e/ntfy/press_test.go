//go:build agents

package ntfy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/ntfy"
	"github.com/beckon/beckon/question"
)

func yesOrNo(text string) question.Prompt {
	return question.Prompt{Question: text, Options: []question.Option{{Label: "Yes"}, {Label: "No"}}}
}

func TestADoublePressCountsOnceAndAQuestionCostsTwoMessages(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t))
	ask, card := d.ask("Which colour?", "-o", "Red", "-o", "Blue", "-o", "Green")
	d.phone.Choose(owner, card, "Blue")
	d.phone.Choose(owner, card, "Blue")
	d.wantAnswer(ask, "Blue")
	if receipt := d.room.AwaitSettled(card, "Delivered", "Blue"); card.Silent || native(receipt).Priority != 1 {
		t.Errorf("the question must ring, and its receipt must not: %+v, %+v", native(card), native(receipt))
	}
	if toast := d.phone.Choose(owner, card, "Red")(); !strings.Contains(toast, "Already answered: Blue") {
		t.Errorf("another button got %q", toast)
	}
	if n := d.phone.Published(); n != 3 {
		t.Errorf("%d messages were spent, want the card, its receipt and one refusal", n)
	}
}

func TestOnlyAButtonsOwnRequestAnswers(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t))
	seen := d.raise("api", "", yesOrNo("Keep the logs?"))
	button := native(d.room.AwaitCard("Keep the logs?")).Actions[0]
	other := d.raise("db", "", yesOrNo("Drop the table?"))
	card := d.room.AwaitCard("Drop the table?")
	words, theirs := strings.Fields(button.Body), strings.Fields(native(card).Actions[0].Body)
	for _, body := range []string{
		"Yes", "", other.ID, `{"event":"open"}`, strings.Repeat("x", 4000),
		theirs[0] + " " + theirs[1],                  // no key
		theirs[0] + " " + theirs[1] + " " + words[2], // another question's
		strings.Replace(button.Body, "choose_0", "choose_1", 1),
	} {
		d.phone.Post(button.URL, body)
	}
	d.phone.Choose(owner, card, "No")
	if got := d.AwaitState(other.ID, question.Answered).Answer; got.Selected[0] != "No" || got.By != "ntfy" {
		t.Errorf("the answer is %+v, want No by ntfy", got)
	}
	d.AwaitState(seen.ID, question.Open)
	if n := d.phone.Published(); n != 2 {
		t.Errorf("%d messages were spent, want the two cards", n)
	}
}

func TestAPressMadeWhileBeckonWasAwayIsDelivered(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t))
	q := d.raise("api", "", yesOrNo("Ship it?"))
	card := d.room.AwaitCard("Ship it?")
	d.kill()
	d.phone.Choose(owner, card, "No")
	d.phone.Choose(owner, card, "Yes")
	d.serve()
	if got := d.AwaitState(q.ID, question.Answered).Answer.Selected; got[0] != "No" {
		t.Errorf("the answer is %q, want the first press", got)
	}

	ask, card := d.ask("And now?", "-o", "Yes")
	d.phone.Drop()
	d.phone.Choose(owner, card, "Yes")
	d.wantAnswer(ask, "Yes")
}

// The server tells its subscribers of a message before it caches it, so one who comes in between gets neither.
func TestAPressThatIsNotCachedYetIsDelivered(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t, "--cache-batch-timeout", "1s"))
	q := d.raise("api", "", yesOrNo("Ship it?"))
	card := d.room.AwaitCard("Ship it?")
	d.kill()
	d.phone.Choose(owner, card, "No")
	d.serve()
	d.AwaitState(q.ID, question.Answered)
}

func TestOnlyAPressMadeBeforeTheDeadlineCounts(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	d := newDesk(t, ntfy.New(t))
	questions, err := d.Client.Raise(t.Context(), question.Ask{
		Key: "key", Source: "test", Async: true, Timeout: new(question.Duration(15 * time.Second)),
		Agent: question.Agent{Kind: "script", Session: "one"}, Prompts: []question.Prompt{yesOrNo("In time?"), yesOrNo("Too late?")},
	})
	if err != nil {
		t.Fatal(err)
	}
	early, late := d.room.AwaitCard("In time?"), d.room.AwaitCard("Too late?")
	d.kill()
	d.phone.Choose(owner, early, "Yes")
	<-time.After(time.Until(questions[0].ExpiresAt) + 4*time.Second) // past the slack that a platform's clock is given
	d.phone.Choose(owner, late, "Yes")
	d.serve()
	d.AwaitState(questions[1].ID, question.Expired)
	d.AwaitState(questions[0].ID, question.Answered)
}

func TestAReplayedCacheAnswersNothingTwice(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t))
	ask, first := d.ask("Ship it?", "-o", "Yes", "-o", "No")
	d.phone.Choose(owner, first, "Yes")
	d.wantAnswer(ask, "Yes")
	d.room.AwaitSettled(first, "Delivered")
	again := d.raise("api", "", yesOrNo("Ship it?"))
	second := d.room.AwaitCard("Ship it?")

	d.phone.ReplayCache()
	dials := d.room.Dials()
	d.phone.Drop()
	d.room.Await("a new subscription", func() bool { return d.room.Dials() > dials })
	d.phone.Choose(owner, second, "No")
	if got := d.AwaitState(again.ID, question.Answered).Answer.Selected; got[0] != "No" || len(d.phone.Toasts()) > 0 {
		t.Errorf("the answer is %q, with the refusals %q; want No, and none", got, d.phone.Toasts())
	}
}

func TestASpentAllowanceShowsInStatusAndNoTopicDoes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, ntfy.New(t, "--visitor-message-daily-limit", "1"))
	d.ask("First?", "-o", "Yes")
	d.raise("api", "", yesOrNo("Second?"))
	d.awaitStatus("daily allowance of messages is spent")
	d.AwaitOpen(2)

	defer standin.Outage(d.phone)()
	d.awaitStatus("not connected")
	if told := d.Run("status", "--json") + d.Start("doctor").Wait().Stdout + d.Daemon.Stderr.String(); strings.Contains(told, "hunter2") {
		t.Errorf("a topic is named in the status, the doctor's report or the log:\n%s", told)
	}
}
