package cli_test

import (
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestHistoryIsSearchedLimitedAndForgotten(t *testing.T) {
	m := serving(t)
	first, second, third := approval(m, "deploy first"), approval(m, "echo hunter2"), approval(m, "deploy third")
	expect(t, m.Start("forget", second.ID).Wait(), 1, "", "")
	if err := m.Client.Report(t.Context(), question.Report{ID: second.ID, State: question.Withdrawn}); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string][2][]string{
		"--all --limit 2":                 {{second.ID, third.ID}, {first.ID}},
		"--all --limit 2 --json":          {{second.ID, third.ID}, {first.ID}},
		"--limit 2":                       {{first.ID, third.ID}, {second.ID, "#"}},
		"--all --search DEPLOY":           {{first.ID, third.ID}, {second.ID}},
		"--all --search deploy --limit 1": {{third.ID}, {first.ID}},
		"--search hunter2":                {{"No question matches"}, {second.ID}},
	} {
		out := m.Run(append([]string{"list"}, strings.Fields(args)...)...)
		wantInOrder(t, out, want[0]...)
		wantNone(t, out, want[1]...)
	}
	expect(t, m.Start("list", "--limit", "0").Wait(), 2, "", "at least 1")

	expect(t, m.Start("forget", second.ID[:6]).Wait(), 1, "", "no question")
	expect(t, m.Start("forget", second.ID).Wait(), 0, "Erased "+second.ID+".\n", "")
	wantNone(t, m.Run("list", "--all", "--json")+m.Start("show", second.ID).Wait().Stdout, "hunter2")
	expect(t, m.Start("forget", "nope").Wait(), 1, "", "no question")
}

func TestBackSaysWhatHappenedMeanwhile(t *testing.T) {
	m := serving(t)
	m.Run("answer", approval(m, "make earlier").ID, "y")
	wantInOrder(t, m.Run("away", "1h", "30m"), "Away until ")
	wantInOrder(t, m.Run("status"), "You are away until ")
	m.Run("answer", approval(m, "make decided").ID, "no", "too risky")
	m.Start("ask", "Expired?", "--timeout", "1ms").Wait()
	approval(m, "make waiting")
	turn(m, "other", question.Finished("All done."))
	out := m.Run("back")
	wantInOrder(t, out, "Decided since", "expired", "Expired?", "make decided → Deny too risky (by cli)", "Waiting for you", "make waiting", "Finished: All done.")
	wantNone(t, out+m.Run("status"), "make earlier", "You are away")
	wantNone(t, m.Run("back"), "Decided since")

	wantInOrder(t, m.Run("mute", "1d"), "Muted until ")
	wantInOrder(t, m.Run("status"), "Quiet until ")
	expect(t, m.Start("mute", "0s").Wait(), 0, "Not muted.\n", "")
	for args, want := range map[string]string{"away 2": "not a duration", "away 0s": "longer than", "mute": "give a duration", "mute soon": "soon"} {
		expect(t, m.Start(strings.Fields(args)...).Wait(), 2, "", want)
	}
	wantNone(t, m.Run("status"), "Quiet", "You are away")
}

func TestStatusNamesConfigurationThatIsNotInForce(t *testing.T) {
	m := serving(t)
	status := func() string { return m.Run("status") }
	m.Configure("machine = \"renamed\"\n")
	awaitText(t, "in force: machine", status)
	m.Configure("[ask]\ntimeuot = \"1h\"\n")
	awaitText(t, `line 2: unknown key "ask.timeuot"`, status)

	m.Stop()
	m.Start("serve").Wait()
	expect(t, m.Start("status").Wait(), 1, "", `line 2: unknown key "ask.timeuot"`)
	m.Configure("")
	m.Serve().Stop()
	wantNone(t, rig.Start(t, m.Command(rig.Binary(), "status")).Wait().Stderr, "timeuot")
}
