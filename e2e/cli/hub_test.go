package cli_test

import (
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestAHubSaysWhenAnAnswerDidNotCount(t *testing.T) {
	t.Parallel()
	hub := rig.NewHub(t, "")
	laptop := hub.Enrol("laptop")
	q := approval(laptop, "make deploy")
	hub.AwaitOpen(1)
	expect(t, hub.Start("jump", q.ID).Wait(), 1, "", "on laptop: it has no terminal on this machine")
	laptop.Run("away")
	awaitText(t, " elsewhere\n", func() string { return hub.Run("machine", "list") })

	resume := hub.Proxy.Stall()
	defer resume()
	wantInOrder(t, hub.Run("answer", q.ID, "deny"), "On its way: Deny (by cli)")
	wantNone(t, hub.Run("list"), "(terminal)")
	laptop.Run("answer", q.ID, "allow")
	if err := laptop.Client.Report(t.Context(), question.Report{ID: q.ID, State: question.Delivered}); err != nil {
		t.Fatal(err)
	}
	resume()
	hub.AwaitState(q.ID, question.Delivered)
	wantInOrder(t, hub.Run("show", q.ID), "Did not count: Deny (by cli)", "Answer: Allow")
}
