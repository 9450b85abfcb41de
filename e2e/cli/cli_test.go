package cli_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func serving(t *testing.T) *rig.Machine {
	t.Parallel()
	return rig.NewMachine(t).Serve()
}

func expect(t *testing.T, got rig.Result, status int, stdout, inStderr string) {
	t.Helper()
	if got.Status != status || got.Stdout != stdout || !strings.Contains(got.Stderr, inStderr) {
		t.Errorf("got %+v; want status %d, stdout %q and %q in stderr", got, status, stdout, inStderr)
	}
}

func askJSON(m *rig.Machine, arguments string, flags ...string) *rig.Process {
	cmd := m.Command(rig.Binary(), append([]string{"ask", "--json"}, flags...)...)
	cmd.Stdin = strings.NewReader(arguments)
	return rig.Start(m.T, cmd)
}

func TestAskPrintsOnlyTheAnswer(t *testing.T) {
	m := serving(t)
	for _, tc := range []struct {
		answer []string
		want   string
	}{
		{[]string{"unit, FAST"}, "Unit, fast\n"},
		{[]string{"３，1"}, "Lint\nFuzz\n"},
		{[]string{"--option", "2", "--option", "1", "--text", "and docs"}, "Lint\nUnit, fast\nand docs\n"},
		{[]string{"--text", "1"}, "1\n"},
		{[]string{" none\tof 这些 "}, " none\tof 这些 \n"},
	} {
		asker := m.Start("ask", "Which checks?", "-o", "Lint", "-o", "Unit, fast", "-o", "Fuzz", "--multi")
		id := m.AwaitOpen(1)[0].ID
		m.Run(append([]string{"answer", id}, tc.answer...)...)
		expect(t, asker.Wait(), 0, tc.want, "")
		m.AwaitState(id, question.Delivered)
		if shown := m.Run("show", id); strings.Count(shown, "On its way") != 1 {
			t.Errorf("the history should have each step once:\n%s", shown)
		}
	}
}

func TestAQuestionWithNoAnswerExits3(t *testing.T) {
	m := serving(t)
	expect(t, m.Start("ask", "Deploy?", "-o", "Deploy (Recommended)", "--timeout", "1ms").Wait(), 3, "", "expired")
	expect(t, m.Start("answer", m.Questions()[0].ID, "1").Wait(), 3, "", "expired")

	asker := m.Start("ask", "Skipped?")
	m.Run("answer", m.AwaitOpen(1)[0].ID, "--skip")
	expect(t, asker.Wait(), 3, "", "skipped")

	asker = m.Start("ask", "Interrupted?")
	id := m.AwaitOpen(1)[0].ID
	if err := asker.Cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	expect(t, asker.Wait(), 3, "", "withdrawn")
	m.AwaitState(id, question.Withdrawn)
}

func TestAnInterruptEndsTheWaitForStdin(t *testing.T) {
	m := serving(t)
	stdin, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	defer stdin.Close()
	cmd := m.Command(rig.Binary(), "ask", "--json")
	cmd.Stdin = stdin
	asker := rig.Start(t, cmd)
	// More than a pipe holds, so this returns only once the command is reading.
	if _, err := feed.WriteString(strings.Repeat(" ", question.MaxAskBytes)); err != nil {
		t.Fatal(err)
	}
	if err := asker.Cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	expect(t, asker.Wait(), 1, "", "interrupt")
}

func TestNohupOutlivesItsTerminal(t *testing.T) {
	m := serving(t)
	asker := rig.Start(t, m.Command("nohup", rig.Binary(), "ask", "Still there?"))
	id := m.AwaitOpen(1)[0].ID
	if err := asker.Cmd.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	m.Run("answer", id, "yes")
	expect(t, asker.Wait(), 0, "yes\n", "")
}

func TestATokenThatCannotBePrintedIsAFailure(t *testing.T) {
	m := serving(t)
	readOnly := m.Command("sh", "-c", `"$0" machine add laptop 1</dev/null`, rig.Binary())
	expect(t, rig.Start(t, readOnly).Wait(), 1, "", "token is lost")
}

func TestABatchIsDeliveredWhole(t *testing.T) {
	m := serving(t)
	asker := askJSON(m, "\ufeff{\"questions\":[\r\n"+`{"id":"db","question":"Database?","options":["Postgres","SQLite"]},{"question":"Name?"},{"id":3,"question":"Port?"}]}`)
	open := m.AwaitOpen(3)
	if out := m.Run("answer", strings.ToUpper(open[0].ID), "2"); !strings.Contains(out, "Waiting for 2 more answers") {
		t.Errorf("the receipt is %q", out)
	}
	expect(t, m.Start("answer", open[0].ID, "1").Wait(), 3, "", "“SQLite” by cli")
	m.Run("answer", open[1].ID, "<b>api</b>")
	m.Run("answer", open[2].ID, "--skip")
	expect(t, asker.Wait(), 3, `{"answers":[{"id":"db","selected":["SQLite"]},{"id":"q2","selected":[],"custom":"<b>api</b>"},{"id":"3","selected":[]}],"unanswered":[{"id":"3","reason":"skipped"}]}`+"\n", "")
}

func TestAnAnswerThatCannotBePrintedIsUndelivered(t *testing.T) {
	m := serving(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	cmd := m.Command(rig.Binary(), "ask", "Anyone there?")
	cmd.Stdout = writer
	rig.Start(t, cmd)
	id := m.AwaitOpen(1)[0].ID
	m.Run("answer", id, "yes")
	m.AwaitState(id, question.Undelivered)
}

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	m := serving(t)
	m.Start("ask", "Colour?", "-o", "Red", "-o", "Blue")
	q := m.AwaitOpen(1)[0]
	for _, tc := range []struct {
		args   string
		status int
		want   string
	}{
		{"answer nope 1", 1, `no question "nope"`},
		{"show ../status", 1, "no question"},
		{"answer ID --option 3", 1, "option 3 is out of range"},
		{"answer ID --option 0", 1, "option 0 is out of range"},
		{"answer ID --option 1 --option 2", 1, "one option"},
		{"answer ID --text=", 1, "blank"},
		{"answer ID 1 --queue", 1, "next turn"},
		{"answer ID " + strings.Repeat("x", 65<<10), 1, "64 KiB"},
		{"answer ID --option x", 2, "--option"},
		{"answer ID 1 --skip", 2, "not both"},
		{"answer ID --skip --text x", 2, "skip"},
		{"answer", 2, "needs a terminal"},
		{"ask", 2, "one question"},
		{"ask Q --timeout soon", 2, "soon"},
		{"ask Q" + strings.Repeat(" -o x", 101), 1, "limit of 100"},
		{"lsit", 2, "unknown command"},
		{"machine ad", 2, "unknown command"},
		{"help lsit", 2, "unknown command"},
		{"completion csh", 2, "unknown command"},
		{"serve", 1, "already running"},
	} {
		expect(t, m.Start(strings.Fields(strings.ReplaceAll(tc.args, "ID", q.ID))...).Wait(), tc.status, "", tc.want)
	}
	expect(t, askJSON(m, `{"questions":[`).Wait(), 1, "", "not valid JSON")
	expect(t, askJSON(m, `{"question":"`+strings.Repeat("x", 2<<20)).Wait(), 1, "", "1 MiB")
	if all := m.Questions(); len(all) != 1 || all[0].Rev != q.Rev {
		t.Errorf("the inbox changed: %+v", all)
	}
}

func TestWithNoDaemonACommandSaysHowToStartIt(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	for range 2 {
		for _, args := range []string{"list --json", "show x", "answer x 1", "ask Q", "open", "status", "away", "machine list"} {
			expect(t, m.Start(strings.Fields(args)...).Wait(), 1, "", "beckon serve")
		}
		m.Serve().Daemon.Kill() // leaves a stale socket
	}
	m.Configure("[ask]\ntimeuot = \"1h\"\n")
	expect(t, m.Start("serve").Wait(), 1, "", `line 2: unknown key "ask.timeuot"`)
}

func TestAnAgentsTextCannotSteerTheTerminal(t *testing.T) {
	m := serving(t)
	const hostile = "a\x1b]52;c;x\a\u009b2J\u202e\rb"
	raised, err := m.Client.Raise(t.Context(), question.Ask{
		Agent: question.Agent{Kind: hostile, Session: "s", Dir: "/" + hostile, Branch: hostile, Title: hostile}, Key: "k", Source: "test", Context: hostile,
		Prompts: []question.Prompt{{Header: hostile, Question: hostile, Detail: hostile, Options: []question.Option{{Label: hostile, Description: hostile}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range []string{"list", "list --json", "__complete show -", "show ID", "answer ID -o 1 --queue", "answer ID -o 1", "answer ID 1", "show ID", "show ID --json", "list --all"} {
		got := m.Start(strings.Fields(strings.ReplaceAll(args, "ID", raised[0].ID))...).Wait()
		if out := got.Stdout + got.Stderr; out == "" || strings.ContainsAny(out, "\x1b\a\u009b\u202e\r") {
			t.Errorf("beckon %s prints %q", args, out)
		}
	}
}

func TestShellCompletionOffersOpenQuestions(t *testing.T) {
	m := serving(t)
	expect(t, m.Start("completion", "tcsh").Wait(), 2, "", "tcsh")
	m.Start("ask", "Colour?")
	id := m.AwaitOpen(1)[0].ID
	if out := m.Run("__complete", "answer", ""); !strings.HasPrefix(out, id+"\tColour?\n") {
		t.Errorf("completions: %q", out)
	}
}

func TestOpenKeepsTheTokenOutOfTheBrowsersCommandLine(t *testing.T) {
	m := serving(t)
	old := m.PageURL()
	for _, opener := range []string{"xdg-open", "open"} {
		m.WriteFile(m.Home+"/bin/"+opener, "#!/bin/sh\necho \"$@\" >\"$HOME/opened\"\n")
		if err := os.Chmod(m.Home+"/bin/"+opener, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	m.Env = append(m.Env, "PATH="+m.Home+"/bin")
	m.Run("open", "--rotate")
	current := m.PageURL()
	rig.Eventually(t, func() error {
		argument, _ := os.ReadFile(m.Home + "/opened")
		page, err := os.ReadFile(strings.TrimSpace(string(argument)))
		if err == nil && !strings.Contains(string(page), current.String()) {
			err = fmt.Errorf("the page does not lead to the inbox: %s", page)
		}
		return err
	})

	remote := rig.NewMachine(t)
	remote.Env = append(remote.Env, "BECKON_URL=http://"+current.Host, "BECKON_TOKEN="+strings.TrimPrefix(old.Fragment, "token="))
	expect(t, remote.Start("list").Wait(), 1, "", "token")
	remote.Env = append(remote.Env, "BECKON_TOKEN="+strings.TrimPrefix(current.Fragment, "token="))
	expect(t, remote.Start("list", "--json").Wait(), 0, "[]\n", "")
}

func TestTheHomeIsPrivate(t *testing.T) {
	m := serving(t)
	for _, name := range []string{"", "beckon.db", "beckon.sock", "token"} {
		if info, err := os.Stat(m.BeckonHome + "/" + name); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%q: %v, %v", name, info, err)
		}
	}
}
