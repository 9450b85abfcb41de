//go:build agents

package setup_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestUpgradeFromTheReleasedVersion(t *testing.T) {
	d := newDesk(t)
	agents := map[string]string{"claude": "2.1.358", "codex": "0.177.3", "dsh": "0.1.0-rc.8", "gemini": "0.72.0", "opencode": "1.19.5"}
	for name, release := range agents {
		d.script(name, "echo "+release)
	}
	const theirs = "{\r\n  \"theme\": \"dark\"\r\n}"
	d.WriteFile(d.Home+"/"+claudeFile, theirs)
	d.WriteFile(d.Home+"/"+geminiFile, theirs)
	installed := d.Home + "/bin/beckon"
	if err := os.Symlink(rig.Released(t), installed); err != nil {
		t.Fatal(err)
	}
	if result := rig.Start(t, d.Command(installed, "setup", "--yes")).Wait(); result.Status != 0 {
		t.Fatalf("%+v", result)
	}
	old := rig.Start(t, d.Command(installed, "serve"))
	rig.Eventually(t, func() error {
		if !strings.Contains(old.Stdout.String(), "beckon open") {
			return errors.New("the released daemon is not ready")
		}
		return nil
	})

	if err := errors.Join(os.Remove(installed), os.Symlink(rig.Binary(), installed)); err != nil {
		t.Fatal(err)
	}
	output := d.expect(1, "doctor", "", "✗ daemon: running", "1 problem.")
	for name, release := range agents {
		if !strings.Contains(output, name+" "+release+": connected, but set-up has something new to add") {
			t.Errorf("%s is not said to have something new:\n%s", name, output)
		}
	}
	d.expect(0, "setup --yes", "", "The Beckon that is running is not this one")
	old.Kill()
	d.Serve()
	if output := d.expect(0, "doctor", ""); strings.Contains(output, "something new") {
		t.Errorf("after set-up:\n%s", output)
	}

	d.expect(0, "setup --remove --yes", "")
	if d.read(claudeFile) != theirs || d.read(geminiFile) != theirs || d.read(codexFile)+d.read(opencodeFile) != "" {
		t.Errorf("removing left %q", []string{d.read(claudeFile), d.read(geminiFile), d.read(codexFile), d.read(opencodeFile)})
	}
}
