//go:build agents

package codex_test

import (
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestSetupKeepsThePersonsHooks(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	const own = "{\r\n\t\"hooks\": {\"PermissionRequest\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"chime\"}]}]}\r\n}"
	path := m.CodexHome + "/hooks.json"
	m.WriteFile(path, own)
	m.Run("setup", "codex", "--yes")
	m.Run("setup", "codex", "--yes")
	added, _ := os.ReadFile(path)
	// Codex trusts a hook by its position, so the person's own must stay first.
	if text := string(added); strings.Count(text, "hook codex") != 1 || strings.Index(text, "chime") > strings.Index(text, "hook codex") {
		t.Errorf("after set-up:\n%s", added)
	}
	m.Run("setup", "codex", "--remove", "--yes")
	if left, _ := os.ReadFile(path); string(left) != own {
		t.Errorf("after its removal:\n%s", left)
	}
}

// The old release is a stand-in, which only prints its number.
func TestSetupRefusesAReleaseThatIsTooOld(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	m.WriteFile(m.Home+"/old/codex", "#!/bin/sh\necho codex-cli 0.153.0\n")
	if err := os.Chmod(m.Home+"/old/codex", 0o700); err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "PATH="+m.Home+"/old")
	result := m.Start("setup", "codex", "--yes").Wait()
	mustContain(t, "the refusal", result.Stderr, "0.153.0", "0.154.0")
	if _, err := os.Stat(m.CodexHome); result.Status != 1 || err == nil {
		t.Errorf("set-up ended with %d, and its files give %v", result.Status, err)
	}
}
