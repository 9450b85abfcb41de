package setup_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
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
	d.Serve()
	d.AwaitState(asked.ID, question.Delivered)

	t.Log("with a daemon, Ctrl-C withdraws the question")
	setup = d.Start("setup", "--yes", "--test")
	asked = d.AwaitOpen(1)[0]
	if err := setup.Cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if result := setup.Wait(); result.Status != 0 || !strings.Contains(result.Stdout, "Skipped the test") {
		t.Errorf("%+v", result)
	}
	d.AwaitState(asked.ID, question.Withdrawn)
}
