//go:build agents

package terminal_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

var races = flag.Int("races", 15, "how many deliveries to race against an approval dialog, over all releases")

const (
	dialogTitle  = "Would you like to run the following command?"
	secondChoice = "› 2. Yes, and"
)

// escalateAfter has the model ask, after a delay, to run a command that needs approval.
func (d *desk) escalateAfter(delay time.Duration, command string) (call string) {
	return d.thread.Script(fmt.Sprintf(`// @exec: {"yield_time_ms": 600000}
await new Promise(done => setTimeout(done, %d));
text(await tools.exec_command({cmd: %q, sandbox_permissions: "require_escalated", justification: "A test"}));`,
		delay.Milliseconds(), command))
}

// awaitDialog waits for the dialog, and for Codex to have taken in every key
// that was sent before now without closing it.
func (d *desk) awaitDialog() {
	d.T.Helper()
	d.pane.Await(dialogTitle)
	d.pane.Keys("Down")
	d.pane.Await(secondChoice)
}

func TestDeliveriesRacedAgainstApprovals(t *testing.T) {
	eachRelease(t, func(t *testing.T, d *desk) {
		share := slices.Index(releases, d.release)
		random := rand.New(rand.NewPCG(uint64(share), 0))
		outcomes := map[string]int{}
		for round := share; round < *races; round += len(releases) {
			q := d.ask(codexui.Question{Title: fmt.Sprint("Question ", round, "?"), Options: []string{"Yes", "No"}})[0]
			answer, ran := fmt.Sprint("1 for round ", round), fmt.Sprint(d.Project, "/ran-", round)
			pastes := d.countPastes()

			// The dialog is due from a little before the answer to a little after its key.
			call := d.escalateAfter(time.Duration(random.IntN(160))*time.Millisecond, "touch "+ran)
			<-time.After(50 * time.Millisecond)
			d.answer(q, answer)

			// Whoever won, wait until Beckon has done all that it is going to.
			outcome := "answer first"
			rig.Eventually(t, func() error {
				now, err := d.Client.Get(t.Context(), q.ID)
				switch {
				case err == nil && now.Note.Code == "dialog":
					outcome = fmt.Sprintf("dialog first, after %d pastes", pastes())
				case err == nil && now.SentAt.IsZero():
					return fmt.Errorf("the answer is neither sent nor held: %+v", now.Note)
				}
				return err
			})
			outcomes[outcome]++
			d.awaitDialog()
			if _, err := os.Stat(ran); err == nil {
				t.Fatalf("round %d: the command ran before anybody approved it", round)
			}
			d.pane.Keys("y")
			d.thread.AwaitOutput(call)
			d.hear(q, answer)
			rig.Eventually(t, func() error { _, err := os.Stat(ran); return err })
		}
		d.tick()
		d.thread.AwaitHeard(d.heard...)
		t.Logf("%d answers arrived once each: %v", len(d.heard)-1, outcomes)
	})
}

func (d *desk) answer(q asked, text string) {
	d.T.Helper()
	if _, err := d.Client.Answer(d.T.Context(), q.ID, question.Reply{Text: text}); err != nil {
		d.T.Fatal(err)
	}
}

// BenchmarkAnswerToKey times an answer from the API to tmux's sending Enter.
func BenchmarkAnswerToKey(b *testing.B) {
	for _, release := range releases {
		b.Run(release, func(b *testing.B) {
			d := newOffice(b, release).serve().open("Set up the service.")
			d.tmux.Run("set-hook", "-g", "after-send-keys", `if -F "#{m:*Enter*,#{hook_arguments}}" "wait-for -S entered"`)
			var times measure.Latencies
			for b.Loop() {
				entered := rig.Start(b, d.Command("tmux", "-N", "-S", d.tmux.Socket, "wait-for", "entered"))
				q := d.ask(codexui.Question{Title: fmt.Sprint("Question ", len(times), "?"), Options: []string{"Yes", "No"}})[0]
				start := time.Now()
				d.answer(q, "lighthouse")
				entered.Wait()
				times.Since(start)
				d.hear(q, "lighthouse")
			}
			times.Report(b, "answer-to-key")
		})
	}
}
