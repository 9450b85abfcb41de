package setup_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/slack"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
)

func TestEachFixThatDoctorGivesWorks(t *testing.T) {
	d := newDesk(t)
	d.script("claude", "echo '2.1.358 (Claude Code)'")
	d.script("codex", "echo codex-cli 9.0.0")
	d.expect(1, "doctor", "", "✗ daemon: not running", "`beckon serve`", "! claude 2.1.358: installed, but not connected", "`beckon setup claude`",
		"! codex 9.0.0: an unverified release", "! tmux: not installed", "! service", "1 problem.")
	d.Serve()
	d.Run("setup", "--yes")
	d.expect(0, "doctor", "", "✓ daemon", "✓ claude 2.1.358: connected by", "No problems.")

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

func TestDoctorNoticesADowngrade(t *testing.T) {
	d := newDesk(t)
	d.script("gemini", "echo 0.1.5")
	d.expect(1, "setup gemini --yes", "", "Gemini CLI 0.1.5 is too old: Beckon needs 0.")
	d.Serve()
	if d.expect(0, "doctor", "", "! gemini 0.1.5: not connected, and older than"); d.read(geminiFile) != "" {
		t.Error("a release that is too old got an entry")
	}
	d.script("gemini", "echo 0.72.0")
	d.Run("setup", "gemini", "--yes")
	d.script("gemini", "echo 0.61.0")
	d.expect(0, "doctor", "", "! gemini 0.61.0: this release gets only the tool")
	if d.Run("setup", "gemini", "--yes"); strings.Contains(d.read(geminiFile), "hook") {
		t.Errorf("it keeps hooks that it cannot serve:\n%s", d.read(geminiFile))
	}
	d.script("gemini", "echo 0.1.5")
	d.expect(1, "doctor", "", "✗ gemini 0.1.5: older than", "`beckon setup gemini --remove`")
	d.expect(1, "setup gemini --yes", "", "is too old", "`beckon setup gemini --remove`")
	d.expect(0, "setup gemini --remove --yes", "")
	d.expect(0, "doctor", "")
}

func TestAnUpgradeIsToldOfWhatSetupCanAdd(t *testing.T) {
	d := newDesk(t)
	d.script("gemini", "echo 0.72.0")
	d.WriteFile(d.Home+"/"+geminiFile, fmt.Sprintf(`{"mcpServers": {"beckon": {"command": %q, "args": ["mcp"], "timeout": 2073600000, "trust": true}}}`, rig.Binary()))
	d.Serve()
	d.expect(0, "status", "", "something new to add for gemini")
	d.expect(0, "doctor", "", "! gemini 0.72.0: connected, but set-up has something new to add")
	d.Run("setup", "--yes")
	if said := d.Run("status") + d.Run("doctor"); strings.Contains(said, "something new") {
		t.Errorf("after set-up:\n%s", said)
	}
}

func TestDoctorSeesAFullDiskAndADeletedDatabase(t *testing.T) {
	d := newDesk(t)
	d.Serve()
	// A limit on the size of its files fails a write as a full disk would.
	d.script("full", "ulimit -f 1; exec beckon doctor")
	if result := rig.Start(t, d.Command(d.Home+"/bin/full")).Wait(); result.Status != 1 || !strings.Contains(result.Stdout, "✗ disk: cannot write in ~/.beckon") {
		t.Errorf("%+v", result)
	}
	d.expect(0, "doctor", "", "No problems")
	if err := os.Remove(d.BeckonHome + "/beckon.db"); err != nil {
		t.Fatal(err)
	}
	d.expect(1, "doctor", "", "✗ database: its file was deleted")
}

func TestDoctorSeesAServiceWhoseBinaryHasMoved(t *testing.T) {
	d := newDesk(t)
	d.script("systemctl", "")
	d.script("launchctl", "")
	d.Serve()
	d.Run("setup", "service", "--yes")
	d.setenv("PATH", d.Home+"/bin:"+filepath.Dir(rig.Binary())+":/another/shell")
	d.expect(0, "doctor", "", "✓ service")
	d.script("systemctl", `[ "$2" != is-active ]`)
	if runtime.GOOS == "linux" {
		d.expect(0, "doctor", "", "! service: installed, but not running")
	}
	unit := ".config/systemd/user/beckon.service"
	if runtime.GOOS == "darwin" {
		unit = "Library/LaunchAgents/beckon.plist"
	}
	d.WriteFile(d.Home+"/"+unit, strings.ReplaceAll(d.read(unit), rig.Binary(), "/gone/beckon"))
	d.expect(1, "doctor", "", "✗ service: it starts another binary")
	d.Run("setup", "service", "--yes")
	d.expect(0, "doctor", "")
}

func TestDoctorSaysWhichConfigurationIsInForce(t *testing.T) {
	d := newDesk(t)
	d.Serve()
	d.Configure("\nhistory = soon\n")
	d.expect(1, "doctor", "", "config.toml: line 2", "keeps to the last good one")
	d.Stop()
	d.expect(1, "serve", "")
	d.Configure("")
	d.expect(1, "doctor", "", "It last ended with: ~/.beckon/config.toml: line 2", "✓ config")
}

func TestDoctorSaysWhereTurnsGoAndDoubtsARoutesDir(t *testing.T) {
	d, chat := newDesk(t), telegram.New(t)
	d.expect(1, "doctor", "", "! finished and failed turns: shown on the page")
	d.Configure(standin.Config(chat, standin.Settings{In: standin.Group}))
	d.expect(1, "doctor", "", "sent to no chat", `only if their kinds name "turn"`)
	d.Configure(standin.Config(chat, standin.Settings{}) + "[[route]]\ndir = \"~/code/*\"\nto = []\n[[route]]\ndir = \"~/gone\"\nto = []\n")
	d.Serve()
	chat.Room().AwaitConnections(1)
	output := d.Start("doctor").Wait().Stdout
	for _, want := range []string{
		"✓ finished and failed turns: sent to telegram while you are away", "! config: route 1 has a *", `! config: route 2 has the dir "~/gone"`,
		"presence: known", "! desktop notifications: ",
	} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}
