//go:build agents

package desk_test

import (
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestJumpGoesToThePaneOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	d := sitDown(rig.NewMachine(t).Serve())
	wantFailure(t, d.Start("jump").Wait(), "nothing is waiting")
	wantFailure(t, d.Start("jump", "nope").Wait(), "no question or agent")
	d.Start("ask", "From a cron job?")
	d.AwaitOpen(1)
	wantFailure(t, d.Start("jump").Wait(), "no terminal")

	older, olderQuestion := d.asker("Older?")
	newer, newerQuestion := d.asker("Newer?")
	if want := older.Show("#S:#I.#P"); olderQuestion.Agent.Place != want {
		t.Errorf("its place is %q, want %q", olderQuestion.Agent.Place, want)
	}
	for _, c := range []struct {
		args []string
		want *rig.Pane
	}{{nil, older}, {[]string{newerQuestion.ID[:8]}, newer}, {[]string{olderQuestion.Agent.ID()}, older}} {
		d.Run(append([]string{"jump"}, c.args...)...)
		d.awaitShowing(c.want)
	}

	page := d.PageURL()
	remote := d.Command(rig.Binary(), "jump", newerQuestion.ID)
	remote.Env = append(remote.Env, "BECKON_URL=http://"+page.Host, "BECKON_TOKEN="+strings.TrimPrefix(page.Fragment, "token="))
	wantFailure(t, rig.Start(t, remote).Wait(), "another daemon")
	d.awaitShowing(older)

	d.screen.Keys("C-b", "d")
	awaitEqual(t, "", func() string { return d.tmux.Run("list-clients") })
	wantFailure(t, d.Start("jump", newerQuestion.ID).Wait(), "no terminal is attached")
	d.screen.Tmux.Open(append([]string{"-u", "TMUX"}, d.Env...), rig.Binary(), "jump", newerQuestion.ID)
	d.awaitShowing(newer)
}

func TestTheManualsLinesForTmux(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/desk.md")
	_, lines, found := strings.Cut(string(manual), "```tmux\n")
	if err != nil || !found {
		t.Fatalf("the manual has no lines for tmux: %v", err)
	}
	lines, _, _ = strings.Cut(lines, "```")
	d := sitDown(rig.NewMachine(t).Serve())
	d.WriteFile(d.Home+"/beckon.conf", "set -g status on\n"+lines)
	d.tmux.Run("source-file", d.Home+"/beckon.conf")

	d.screen.Keys("C-b", "j")
	d.screen.Await("nothing is waiting")
	pane, q := d.asker("Which colour?")
	d.screen.Await("1 waiting")
	d.screen.Keys("C-b", "j")
	d.awaitShowing(pane)

	d.screen.Keys("C-b", "a")
	d.screen.Await("> Write an answer")
	d.screen.Keys("Enter")
	d.screen.Await("Your answer")
	d.screen.Submit("teal")
	if got := d.AwaitState(q.ID, question.Delivered).Answer.Custom; got != "teal" {
		t.Errorf("the answer is %q", got)
	}
	d.screen.AwaitGone("Which colour?")
	d.screen.AwaitGone("1 waiting")
}
