package setup_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

const (
	claudeFile   = ".claude/settings.json"
	codexFile    = ".codex/config.toml"
	geminiFile   = ".gemini/settings.json"
	opencodeFile = ".config/opencode/opencode.json"
)

func TestYesConnectsWhatIsInstalledAndNothingElse(t *testing.T) {
	d := newDesk(t)
	d.script("claude", "")
	d.script("gemini", "")
	d.expect(0, "setup --dry-run", "", "+++ ~/"+claudeFile, `"trust": true`)
	if d.read(claudeFile) != "" {
		t.Error("a dry run wrote a file")
	}
	if output := d.expect(0, "setup --yes", "", "Found claude, gemini.", "beckon serve"); strings.Contains(output, "test question") {
		t.Errorf("a script was sent a test question:\n%s", output)
	}
	for file, want := range map[string]bool{claudeFile: true, geminiFile: true, codexFile: false, ".config/systemd/user/beckon.service": false} {
		if written := d.read(file) != ""; written != want {
			t.Errorf("%s was written: %t", file, written)
		}
	}
	d.expect(0, "setup --yes", "", claudeFile+" needs no change", geminiFile+" needs no change")

	t.Log("an agent that was uninstalled meanwhile loses its entry too")
	if err := os.Remove(d.Home + "/bin/gemini"); err != nil {
		t.Fatal(err)
	}
	d.expect(0, "setup --remove --yes", "", "Removed ~/"+claudeFile, "Removed ~/"+geminiFile)
}

func TestABrokenFileStopsOnlyItsOwnAgent(t *testing.T) {
	d := newDesk(t)
	const broken = "{\n  \"model\": \"opus\"\n  \"theme\": \"dark\"\n}\n"
	d.script("claude", "")
	d.script("codex", "")
	d.WriteFile(d.Home+"/"+claudeFile, broken)
	d.expect(1, "setup --yes", "", claudeFile+": line 3")
	if d.read(claudeFile) != broken || d.read(codexFile) == "" {
		t.Errorf("the files are %q and %q", d.read(claudeFile), d.read(codexFile))
	}
}

func TestRepliesFromAPipe(t *testing.T) {
	d := newDesk(t)
	d.script("claude", "")
	d.script("codex", "")
	d.expect(1, "setup", "", "add --yes")
	d.expect(0, "setup --test=false", "n\ny\n", "Left as it is")
	if d.read(claudeFile) != "" || d.read(codexFile) == "" {
		t.Errorf("the files are %q and %q", d.read(claudeFile), d.read(codexFile))
	}
	d.expect(2, "setup cursor", "", "cursor")
}

func TestTheTestQuestionNeedsNoRunningDaemon(t *testing.T) {
	d := newDesk(t)
	setup := d.Start("setup", "--yes", "--test")
	rig.Eventually(t, func() error {
		if !strings.Contains(setup.Stdout.String(), "Sending a test question") {
			return errors.New(setup.Stdout.String() + setup.Stderr.String())
		}
		return nil
	})
	asked := d.AwaitOpen(1)[0]
	d.Run("answer", asked.ID, "Yes")
	if result := setup.Wait(); result.Status != 0 || !strings.Contains(result.Stdout, `answered "Yes"`) || strings.Contains(result.Stdout, "token=") {
		t.Errorf("%+v", result)
	}
	served := d.Serve()
	d.AwaitState(asked.ID, question.Delivered)
	served.Stop()

	t.Log("Ctrl-C withdraws the question")
	setup = d.Start("setup", "--yes", "--test")
	rig.Eventually(t, func() error { _, err := d.Client.Rev(t.Context()); return err })
	asked = d.AwaitOpen(1)[0]
	if err := setup.Cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if result := setup.Wait(); result.Status != 0 || !strings.Contains(result.Stdout, "Skipped the test") {
		t.Errorf("%+v", result)
	}
	d.Serve()
	if q, err := d.Client.Get(t.Context(), asked.ID); err != nil || q.State != question.Withdrawn {
		t.Errorf("at the next start it is %s: %v", q.State, err)
	}
}

func TestAWorkingInstallIsNotToldToDoWhatIsDone(t *testing.T) {
	d := newDesk(t)
	d.script("gemini", "echo 0.72.0")
	d.Configure(standin.Config(telegram.New(t), standin.Settings{}))
	d.Serve()
	d.expect(0, "setup --yes", "", "Restart the agents")
	output := d.expect(0, "setup --yes", "", "nothing left to set up")
	for _, done := range []string{"beckon serve", "your phone", "Restart"} {
		if strings.Contains(output, done) {
			t.Errorf("it speaks of %q:\n%s", done, output)
		}
	}
}

func TestRemovingLeavesNoCardThatLooksLive(t *testing.T) {
	for name, tc := range map[string]struct {
		command, says string
		running       bool
	}{
		"everything":          {"setup --remove --yes", "tokens for telegram, which still work", true},
		"with no daemon":      {"setup --remove --yes", "tokens for telegram, which still work", false},
		"one chat":            {"setup telegram --remove --yes", "until you revoke them", true},
		"one chat, no daemon": {"setup telegram --remove --yes", "until you revoke them", false},
	} {
		t.Run(name, func(t *testing.T) {
			d, chat := newDesk(t), telegram.New(t)
			d.Configure(standin.Config(chat, standin.Settings{}))
			d.Serve()
			d.Start("ask", "Ship it?", "-o", "Yes", "-o", "No")
			card := chat.Room().AwaitCard("Ship it?")
			chat.Command(standin.Owner, standin.Direct, "help") // its reply queues behind the storing of the card
			chat.Room().AwaitMessage("/list")
			if !tc.running {
				d.Stop()
			}
			d.expect(0, tc.command+" --dry-run", "")
			if card, _ = chat.Room().Message(card.ID); !card.Live() {
				t.Errorf("a dry run closed %v", card)
			}
			d.expect(0, tc.command, "", "Closed the card", tc.says)
			if slices.ContainsFunc(chat.Room().Messages(), standin.Message.Live) {
				t.Errorf("a card looks live:\n%v", chat.Room())
			}
		})
	}
}

func TestAHubGetsTurnsOnlyWhenAskedFor(t *testing.T) {
	d, hub := newDesk(t), rig.NewHub(t, "")
	token := hub.Token("laptop") + "\n"
	d.expect(0, "setup hub --yes --url "+hub.URL(), token, "`beckon setup hub --turns`")
	d.expect(1, "doctor", "", "sent to no chat")
	d.expect(0, "setup hub --yes --turns", "")
	d.expect(1, "doctor", "", "✓ finished and failed turns: sent to the hub")
	if config := d.read(".beckon/config.toml"); !strings.Contains(config, `"approval"`) {
		t.Errorf("the other kinds are no longer shared:\n%s", config)
	}
	d.expect(0, "setup hub --remove --yes", "", "`beckon machine remove NAME`")
}
