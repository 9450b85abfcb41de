package setup

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

// toy is an agent whose entry is a line that names Beckon, with a plugin beside it.
func toy(plugin string) Target {
	dir := os.Getenv("HOME") + "/.toy"
	files := Files{Dir: dir + "/beckon", Content: map[string]string{"lib/plugin.js": plugin}}
	entry := func(line string) Change {
		return func(text string) (string, error) {
			theirs, _, _ := strings.Cut(text, "run ")
			return theirs + line, nil
		}
	}
	return Target{
		Name: "toy", Title: "Toy", Kind: Agent, Program: "toy", Oldest: []Release{"1.19.5", "2.2.5"}, Purpose: "Toy gets a plugin.",
		Add: func(ctx context.Context, s *Session) error {
			if _, err := s.Install(ctx, files); err != nil {
				return err
			}
			_, err := s.Edit(ctx, dir+"/settings", entry("run "+strings.Join(append(s.Environ(), s.Binary), " ")+"\n"))
			return err
		},
		Remove: func(ctx context.Context, s *Session) error {
			if _, err := s.Edit(ctx, dir+"/settings", entry("")); err != nil {
				return err
			}
			return s.Uninstall(ctx, files)
		},
	}
}

func installToy(t *testing.T, version string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	save(t, dir+"/toy", "#!/bin/sh\necho '"+version+"'\n", 0o700)
}

func TestAReleaseThatIsTooOldIsRefusedByName(t *testing.T) {
	for version, refusal := range map[string]string{
		"0.9.30":          "Toy 0.9.30 is too old: Beckon needs 1.19.5 or later",
		"toy 1.9.50.":     "Toy 1.9.50 is too old: Beckon needs 1.19.5 or later",
		"1.19.5-rc.2":     "Toy 1.19.5-rc.2 is too old",
		"toy v2.1.0 (ok)": "Toy 2.1.0 is too old: Beckon needs 2.2.5 or later",
		"1.19.5":          "", "1.100.0": "", "2.2.6-beta": "", "3.0": "", "no number": "",
	} {
		installToy(t, version)
		s, _ := session(t, Options{Yes: true}, "")
		err := s.Add(t.Context(), toy("one"))
		_, absent := os.Stat(os.Getenv("HOME") + "/.toy")
		if (err != nil) != (refusal != "") || (absent != nil) != (refusal != "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v, want %q; its folder: %v", version, err, refusal, absent)
		}
	}
	if !Release("0.1.0-rc.8").Before("0.1.0-rc.10") || Release("0.1.0").Before("0.1.0-rc.8") {
		t.Error("release candidates are out of order")
	}
}

func TestOneQuestionCoversAnAgentsFiles(t *testing.T) {
	installToy(t, "2.2.5")
	s, out := session(t, Options{}, "n\nd\ny\ny\n")
	settings := save(t, os.Getenv("HOME")+"/.toy/settings", "mine\n", 0o600)
	target := toy("the plugin's code")
	if err := s.Add(t.Context(), target); !errors.Is(err, ErrDeclined) {
		t.Fatal(err)
	}
	const asked = "Toy gets a plugin.\n  writes ~/.toy/beckon/lib/plugin.js\n  changes ~/.toy/settings\nConnect Toy? [Y/n, or d for the diff] \n"
	if wantFile(t, settings, "mine\n", 0o600); out.String() != asked {
		t.Errorf("it said:\n%s", out)
	}
	if err := s.Add(t.Context(), target); err != nil || !strings.Contains(out.String(), "+the plugin's code") {
		t.Fatalf("%v; it said:\n%s", err, out)
	}
	wantFile(t, os.Getenv("HOME")+"/.toy/beckon/lib/plugin.js", "the plugin's code", 0o600)
	if err := s.Remove(t.Context(), target); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(os.Getenv("HOME") + "/.toy"); len(left) != 1 {
		t.Errorf("removing left %v", left)
	}
	wantFile(t, settings, "mine\n", 0o600)
}

func TestStateTellsSomethingNewFromSomethingBroken(t *testing.T) {
	installToy(t, "2.2.5")
	s, _ := session(t, Options{Yes: true}, "")
	want := func(why string, target Target, state State) {
		t.Helper()
		if got, err := s.State(t.Context(), target); got != state || err != nil {
			t.Errorf("%s: got %v, %v; want %v", why, got, err, state)
		}
		if outdated := s.Outdated(t.Context(), []Target{target}); (len(outdated) > 0) != (state == Outdated) {
			t.Errorf("%s: %v are outdated", why, outdated)
		}
		if err := s.Add(t.Context(), target); err != nil {
			t.Fatal(err)
		}
	}
	want("at first", toy("one"), Absent)
	want("after set-up", toy("one"), Current)
	want("a newer plugin", toy("two"), Outdated)
	s.Binary = "/moved/beckon"
	want("another binary", toy("two"), Moved)
	s.Env["BECKON_HOME"] = "/moved/home"
	want("another home", toy("two"), Moved)
	clear(s.Env)
	want("the usual home again", toy("two"), Moved)
}

func TestAQuickSessionRecallsARelease(t *testing.T) {
	installToy(t, "1.20.0")
	s, _ := session(t, Options{}, "")
	if err := s.Home.Create(); err != nil {
		t.Fatal(err)
	}
	s.Release(t.Context(), "toy")
	installToy(t, "2.3.0")
	for _, tc := range []struct {
		quick bool
		want  Release
	}{{true, "1.20.0"}, {false, "2.3.0"}, {true, "2.3.0"}} {
		s, err := NewSession(Options{Quick: tc.quick})
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Release(t.Context(), "toy"); got != tc.want {
			t.Errorf("quick %t: got %s, want %s", tc.quick, got, tc.want)
		}
	}
}

func TestAUTF16FileIsRefusedWithItsCause(t *testing.T) {
	for _, content := range []string{"\xff\xfe{\x00}\x00", "\xfe\xff\x00{\x00}", "{\x00}\x00", "\xff\xfe"} {
		s, _ := session(t, Options{Yes: true}, "")
		path := save(t, t.TempDir()+"/file", content, 0o600)
		if _, err := s.Edit(t.Context(), path, addLine); err == nil || !strings.Contains(err.Error(), "UTF-16") {
			t.Errorf("%q: %v", content, err)
		}
		wantFile(t, path, content, 0o600)
	}
}
