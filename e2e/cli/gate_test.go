package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestOnlyYesPassesAConfirmation(t *testing.T) {
	m := serving(t)
	for _, c := range []struct {
		flags, reply string
		status       int
		stdout       string
	}{
		{"--confirm", "yes", 0, "Yes\n"},
		{"--confirm", "y", 0, "y\n"},
		{"--strict -o yes -o no", "y", 0, "yes\n"},
		{"--confirm", "no", 1, "No\n"},
		{"--confirm", "wait, is the migration in?", 1, "wait, is the migration in?\n"},
		{"--confirm", "--skip", 3, ""},
		{"--confirm -o Later -o YES", "2", 0, "YES\n"},
		{"--confirm -o Later -o YES", "1", 1, "Later\n"},
		{"-o Yes -o No", "no", 0, "No\n"},
	} {
		asker := m.Start(append([]string{"ask", "Deploy?"}, strings.Fields(c.flags)...)...)
		id := m.AwaitOpen(1)[0].ID
		m.Run("answer", id, c.reply)
		got := asker.Wait()
		expect(t, got, c.status, c.stdout, "")
		wantNone(t, got.Stderr, "Waiting")
	}
}

func TestAStrictQuestionRefusesTextAndStaysOpen(t *testing.T) {
	m := serving(t)
	asker := m.Start("ask", "Region?", "-o", "eu", "-o", "us", "--strict")
	id := m.AwaitOpen(1)[0].ID
	expect(t, m.Start("answer", id, "asia").Wait(), 1, "", "“eu” or “us”")
	expect(t, m.Start("answer", id, "-o", "1", "--text", "but wait").Wait(), 1, "", "only its options")
	m.Run("answer", id, "US")
	expect(t, asker.Wait(), 0, "us\n", "")
}

func TestAskTakesADetailANameAndDays(t *testing.T) {
	m := serving(t)
	m.WriteFile(m.Project+"/notes.txt", "\xff\xfe\x70\x65\x6e\x63\r\x00\n\x00") // as Notepad saves it
	m.Start("ask", "Release?", "--detail", "notes.txt", "--from", "nightly", "--timeout", "1w 2d")
	q := m.AwaitOpen(1)[0]
	if lasts := q.ExpiresAt.Sub(q.AskedAt).Round(time.Minute); q.Detail != "数据\r\n" || q.Agent.Kind != "nightly" || lasts != 9*24*time.Hour {
		t.Errorf("asked %+v", q)
	}
	piped := func(detail string) *rig.Process {
		cmd := m.Command(rig.Binary(), "ask", "Commit?", "--detail", "-")
		cmd.Stdin = strings.NewReader(detail)
		return rig.Start(t, cmd)
	}
	piped("+a\n")
	if q := m.AwaitOpen(2)[1]; q.Detail != "+a\n" {
		t.Errorf("the detail is %q", q.Detail)
	}
	expect(t, piped(strings.Repeat("x", 2*question.MaxAskBytes)).Wait(), 1, "", "1 MiB")
	for args, want := range map[string]string{
		"--strict": "needs options", "--confirm -o Go": "must be Yes", "--confirm --multi": "multi", "--detail=": "needs a file", "--timeout -1h": "not a duration",
	} {
		expect(t, m.Start(append([]string{"ask", "Q"}, strings.Fields(args)...)...).Wait(), 2, "", want)
	}
	expect(t, m.Start("ask", "Q", "--detail", "missing.txt").Wait(), 1, "", "missing.txt")
	m.AwaitOpen(2)
}
