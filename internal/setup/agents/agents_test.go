package agents

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/beckon/beckon/internal/agent/claude"
	"github.com/beckon/beckon/internal/setup"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var usualFiles = map[string]string{
	"claude": ".claude/settings.json", "codex": ".codex/config.toml",
	"gemini": ".gemini/settings.json", "opencode": ".config/opencode/opencode.json",
}

func targets() []setup.Target { return []setup.Target{Claude(), Codex(), Gemini(), Opencode()} }

// scratch is an empty home, where Beckon is /opt/bin/beckon.
type scratch struct {
	*testing.T
	*setup.Session
	dir string
}

func newScratch(t *testing.T) scratch {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("PATH", dir) // no agent of this machine is asked for its release
	for name := range strings.FieldsSeq("BECKON_HOME CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME XDG_CONFIG_HOME OPENCODE_CONFIG OPENCODE_CONFIG_DIR") {
		t.Setenv(name, "")
	}
	s, err := setup.NewSession(setup.Options{Yes: true, In: strings.NewReader(""), Out: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	s.Binary = "/opt/bin/beckon"
	return scratch{t, s, dir}
}

func (s scratch) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scratch) save(name, content string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

const absent = "(absent)"

func (s scratch) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		return absent
	}
	return string(data)
}

func (s scratch) add(target setup.Target) { s.Helper(); s.must(target.Add(s.Context(), s.Session)) }
func (s scratch) remove(target setup.Target) {
	s.Helper()
	s.must(target.Remove(s.Context(), s.Session))
}

func (s scratch) want(name, content string) {
	s.Helper()
	if diff := cmp.Diff(content, s.read(name)); diff != "" {
		s.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func TestPeoplesFiles(t *testing.T) {
	for _, target := range targets() {
		golden, file := "testdata/"+target.Name+".txtar", usualFiles[target.Name]
		archive, err := txtar.ParseFile(golden)
		if err != nil {
			t.Fatal(err)
		}
		before, after := &archive.Files[0], &archive.Files[1]
		if *update {
			s := newScratch(t)
			s.save(file, string(before.Data))
			s.add(target)
			after.Data = []byte(s.read(file))
			s.must(os.WriteFile(golden, txtar.Format(archive), 0o644))
		}
		for way, saved := range map[string]func(string) string{
			"clean":            func(text string) string { return text },
			"Notepad":          func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
			"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		} {
			t.Run(target.Name+"/"+way, func(t *testing.T) {
				s := newScratch(t)
				s.save(file, saved(string(before.Data)))
				for range 2 {
					s.add(target)
					s.want(file, saved(string(after.Data)))
				}
				for range 2 {
					s.remove(target)
					s.want(file, saved(string(before.Data)))
				}
			})
		}
	}
}

func TestRemoveKeepsWhatWasEmptyBefore(t *testing.T) {
	for _, target := range targets() {
		contents := []string{absent, "", "\n", "\uFEFF", "{}", "{ }\r\n", "{\n}\n", `{"hooks": {"SessionEnd": [ ]}, "mcp": {}, "mcpServers": {}}`}
		if target.Name == "codex" {
			contents = append(contents[:4], "[mcp_servers]\n", "mcp_servers = { }")
		}
		for _, before := range contents {
			s, file := newScratch(t), usualFiles[target.Name]
			if before != absent {
				s.save(file, before)
			}
			s.add(target)
			s.Binary, s.Env["BECKON_HOME"] = "/moved/beckon", "/moved/home"
			s.add(target)
			if moved := s.read(file); strings.Contains(moved, "/opt/bin") || !strings.Contains(moved, "/moved/home") {
				t.Errorf("%s after a move:\n%s", file, moved)
			}
			s.remove(target)
			s.want(file, before)
		}
	}
}

func TestRemoveKeepsLaterChanges(t *testing.T) {
	s, file := newScratch(t), usualFiles["gemini"]
	s.add(Gemini())
	s.save(file, strings.Replace(s.read(file), "\n  },\n", ",\n    \"mine\": {}\n  },\n", 1))
	s.remove(Gemini())
	s.want(file, "{\n  \"mcpServers\": {\n    \"mine\": {}\n  }\n}\n")
}

func TestRemoveLeavesNoEmptyJSONFile(t *testing.T) {
	s, file := newScratch(t), usualFiles["gemini"]
	s.save(file, `{"mcpServers": {}, "gone": 1}`)
	s.add(Gemini())
	ours := strings.Replace(s.read(file), `, "gone": 1`, "", 1)
	s.save(file, ours)
	s.remove(Gemini())
	s.want(file, absent)

	s.save("dotfiles/gemini.json", ours)
	s.must(os.Symlink(s.dir+"/dotfiles/gemini.json", filepath.Join(s.dir, file)))
	s.remove(Gemini())
	s.want(file, "{}\n")
}

func TestClaudeHooksWrittenByHand(t *testing.T) {
	const (
		theirs = `{"command":"other","args":["hook","claude"]}, {"command":"lint && beckon hook claude"}`
		ours   = `{"command":"/old/beckon hook claude"}`
	)
	s, file := newScratch(t), usualFiles["claude"]
	s.save(file, `{"hooks":{"Gone":[{"hooks":[`+ours+`]}], "PermissionRequest":[{"hooks":[`+theirs+`, `+ours+`]}, {"hooks":[`+ours+`]}]}}`)
	s.add(Claude())
	if got := s.read(file); strings.Count(got, s.Binary) != len(claude.Hooks()) || strings.Contains(got, "/old/") {
		t.Errorf("want one handler for each event, and no old one:\n%s", got)
	}
	s.remove(Claude())
	s.want(file, `{"hooks":{ "PermissionRequest":[{"hooks":[`+theirs+`]}]}}`)
}

func TestAFileThatItsAgentCannotReadIsLeft(t *testing.T) {
	for _, tc := range []struct {
		target  setup.Target
		content string
	}{
		{Claude(), "{\n// a comment\n}"}, {Claude(), "{\n\"hooks\": []}"}, {Claude(), "{\n\"hooks\": {\"SessionEnd\": {}}}"},
		{Gemini(), "{\n\"a\": 1,}"}, {Opencode(), "{\n\"a\" 1}"}, {Codex(), "a = 1\n[b\n"},
	} {
		s, file := newScratch(t), usualFiles[tc.target.Name]
		s.save(file, tc.content)
		if err := tc.target.Add(t.Context(), s.Session); err == nil || !strings.Contains(err.Error(), file+": line 2") {
			t.Errorf("%q: %v", tc.content, err)
		}
		s.want(file, tc.content)
	}
}

func TestAgentsHomes(t *testing.T) {
	for _, tc := range []struct {
		target         setup.Target
		variable, file string
	}{
		{Claude(), "CLAUDE_CONFIG_DIR", "x/settings.json"},
		{Codex(), "CODEX_HOME", "x/config.toml"},
		{Gemini(), "GEMINI_CLI_HOME", "x/.gemini/settings.json"},
		{Opencode(), "XDG_CONFIG_HOME", "x/opencode/opencode.json"},
		{Opencode(), "OPENCODE_CONFIG_DIR", "x/opencode.json"},
		{Opencode(), "OPENCODE_CONFIG", "x"},
	} {
		s := newScratch(t)
		t.Setenv(tc.variable, s.dir+"/x")
		s.add(tc.target)
		s.want(usualFiles[tc.target.Name], absent)
		if got := s.read(tc.file); !strings.Contains(got, s.Binary) || strings.Contains(got, "CODEX_HOME") != (tc.variable == "CODEX_HOME") {
			t.Errorf("with %s, %s is:\n%s", tc.variable, tc.file, got)
		}
	}
}

func TestOpencodeKeepsToTheFileThatHasTheEntry(t *testing.T) {
	s, plain := newScratch(t), usualFiles["opencode"]
	s.save(plain+"c", "{}")
	s.add(Opencode())
	s.want(plain, absent)
	s.save(plain, "{}")
	s.remove(Opencode())
	s.want(plain+"c", "{}")
}

func TestObstacles(t *testing.T) {
	for _, tc := range []struct {
		target        setup.Target
		content, want string
	}{
		{Claude(), `{"disableAllHooks": true}`, "disableAllHooks"},
		{Codex(), "[mcp_servers.beckon]\nenabled = false", "enabled"},
		{Gemini(), "\uFEFF{}", "byte-order mark"},
		{Gemini(), `{"hooksConfig": {"enabled": false}}`, "hooksConfig"},
		{Gemini(), `{"hooksConfig": {"disabled": ["beckon"]}}`, "hooksConfig.disabled"},
		{Gemini(), `{"mcp": {"allowed": ["other"]}}`, "mcp.allowed"},
		{Gemini(), `{"mcp": {"excluded": ["beckon"]}}`, "mcp.excluded"},
		{Opencode(), `{"mcp": {"beckon": {"enabled": false}}}`, "enabled"},
	} {
		s := newScratch(t)
		if s.add(tc.target); tc.target.Obstacle() != "" {
			t.Errorf("a clean file has the obstacle %q", tc.target.Obstacle())
		}
		s.save(usualFiles[tc.target.Name], tc.content)
		if s.add(tc.target); !strings.Contains(tc.target.Obstacle(), tc.want) {
			t.Errorf("%q has the obstacle %q", tc.content, tc.target.Obstacle())
		}
	}
}
