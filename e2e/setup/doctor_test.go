package setup_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/slack"
)

func TestEachFixThatDoctorGivesWorks(t *testing.T) {
	d := newDesk(t)
	d.script("claude", "echo '2.1.358 (Claude Code)'")
	d.script("codex", "echo codex-cli 9.0.0")
	d.expect(1, "doctor", "", "✗ daemon: not running", "`beckon serve`", "! claude 2.1.358: installed, but not connected", "`beckon setup claude`",
		"! codex 9.0.0: an unverified release", "! tmux: not installed", "! service", "1 problem.")
	d.Serve()
	d.Run("setup", "--yes")
	d.expect(0, "doctor", "", "✓ daemon", "✓ claude 2.1.358: connected by hooks", "No problems.")

	d.WriteFile(d.Home+"/"+claudeFile, strings.ReplaceAll(d.read(claudeFile), rig.Binary(), "/gone/beckon"))
	d.WriteFile(d.Home+"/"+codexFile, d.read(codexFile)+"enabled = false\n")
	if err := os.Chmod(d.BeckonHome+"/token", 0o644); err != nil {
		t.Fatal(err)
	}
	d.expect(1, "doctor", "", "✗ claude 2.1.358: its entry is not", "enabled = false", "`chmod go-rwx ~/.beckon/token`", "3 problems.")
	d.Run("setup", "claude", "--yes")
	d.expect(1, "doctor", "", "✓ claude", "2 problems.")
}

func TestDoctorFindsBadConfiguration(t *testing.T) {
	d := newDesk(t)
	d.Configure("[[route]]\nto = []\n[[route]]\ndir = \"/a\"\nto = []\n")
	d.expect(1, "doctor", "", "✗ config: route 2 can never fit")
	d.Configure("[telegram]\ntoken = \"hunter2\"\ncolour = 1\n")
	d.script("gemini", "")
	d.WriteFile(d.Home+"/"+geminiFile, "{\n\"key\": hunter2}")
	output := d.expect(1, "doctor", "", "~/.beckon/config.toml: line 3", "~/"+geminiFile+": line 2")
	if strings.Contains(output, "hunter2") || strings.Contains(output, d.Home) {
		t.Errorf("not safe to paste:\n%s", output)
	}
}

func TestDoctorSeesASecondConsumerAndTellsNoSecret(t *testing.T) {
	d, chat := newDesk(t), slack.New(t)
	config := standin.Config(chat, standin.Settings{})
	other := rig.NewMachine(t)
	other.Configure(config)
	other.Serve()
	chat.Room().AwaitConnections(1)
	d.Configure(config)
	d.Serve()
	d.Start("ask", "Sell the company?")
	d.AwaitOpen(1)

	var result rig.Result
	rig.Eventually(t, func() error {
		if result = d.Start("doctor").Wait(); !strings.Contains(result.Stdout, "✗ slack: another program may be connected") {
			return errors.New(result.Stdout)
		}
		return nil
	})
	if result.Status != 1 {
		t.Errorf("the status is %d", result.Status)
	}
	for _, private := range []string{"xoxb-", "xapp-", "Sell", d.Home, strings.TrimSpace(d.read(".beckon/token"))} {
		if strings.Contains(result.Stdout, private) {
			t.Errorf("%q is in:\n%s", private, result.Stdout)
		}
	}
}
