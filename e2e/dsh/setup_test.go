// Package dsh_test runs the real DeepSeek Harness, with the plugin that
// `beckon setup dsh` installs, against a scripted model.
package dsh_test

import (
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// ownPatches is a person's file, as an editor on Windows saves it.
const ownPatches = "\uFEFF# Mine\r\n- id: approval\r\n  config:\r\n    policy: !!js process.env.POLICY ?? 'ask'\r\n"

func content(path string) string {
	data, _ := os.ReadFile(path) // an absent file is empty
	return string(data)
}

func TestSetupKeepsThePersonsFile(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	m.Env = append(m.Env, "DSH_HOME=~/other home")
	patches, plugin := m.Home+"/other home/cordis.patch.yml", m.Home+"/other home/beckon.mjs"
	m.WriteFile(patches, ownPatches)

	if out := m.Run("setup", "dsh", "--dry-run"); !strings.Contains(out, "+    - id: beckon") || content(patches) != ownPatches || content(plugin) != "" {
		t.Errorf("a dry run printed %q and left %q", out, content(patches))
	}
	m.Run("setup", "dsh", "--yes")
	installed := content(patches)
	if !strings.HasPrefix(installed, ownPatches+"- insert:\r\n") || !strings.Contains(installed, plugin) || content(plugin) == "" {
		t.Errorf("set-up left %q", installed)
	}
	m.WriteFile(plugin, "// an older release")
	if m.Run("setup", "dsh", "--yes"); content(patches) != installed || !strings.Contains(content(plugin), "export function apply") {
		t.Errorf("a second run left %q and %.40q", content(patches), content(plugin))
	}
	for range 2 {
		m.Run("setup", "dsh", "--remove", "--yes")
	}
	if left, _ := os.ReadDir(m.Home + "/other home"); content(patches) != ownPatches || len(left) != 1 {
		t.Errorf("removing left %q among %v", content(patches), left)
	}
}

// The Harness does not start with an empty file, or without the plugin that a row names.
func TestSetupNeverLeavesAHarnessThatCannotStart(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	patches, plugin := m.Home+"/.dsh/cordis.patch.yml", m.Home+"/.dsh/beckon.mjs"
	m.Run("setup", "dsh", "--yes")
	installed := content(patches)

	m.WriteFile(patches, installed+"- id: [\n")
	if result := m.Start("setup", "dsh", "--remove", "--yes").Wait(); result.Status != 1 || !strings.Contains(result.Stderr, "line") || content(plugin) == "" {
		t.Errorf("removing from a broken file: %+v", result)
	}

	m.WriteFile(m.Home+"/dotfiles/patches.yml", installed)
	os.Remove(patches)
	if err := os.Symlink(m.Home+"/dotfiles/patches.yml", patches); err != nil {
		t.Fatal(err)
	}
	if m.Run("setup", "dsh", "--remove", "--yes"); content(patches) != "[]\n" {
		t.Errorf("removing through a link left %q", content(patches))
	}
}
