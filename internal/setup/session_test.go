package setup

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func session(t *testing.T, opts Options, input string) (*Session, *strings.Builder) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("BECKON_HOME", "")
	out := new(strings.Builder)
	opts.In, opts.Out = strings.NewReader(input), out
	s, err := NewSession(opts)
	if err != nil {
		t.Fatal(err)
	}
	return s, out
}

func save(t *testing.T, path, content string, mode os.FileMode) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode), os.Chmod(path, mode)); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); string(data) != content || info.Mode() != mode {
		t.Errorf("%s is %q with mode %v, want %q with %v", filepath.Base(path), data, info.Mode(), content, mode)
	}
}

func addLine(text string) (string, error) { return text + "b\n", nil }

func TestEditKeepsHowAFileWasSaved(t *testing.T) {
	for before, after := range map[string]string{
		"a\n": "a\nb\n", "a\r\n": "a\r\nb\r\n", "\uFEFFa\r\n": "\uFEFFa\r\nb\r\n", "a\r\nc\n": "a\r\nc\nb\n", "\xe9\n": "\xe9\nb\n",
	} {
		s, _ := session(t, Options{Yes: true}, "")
		kept, link := save(t, t.TempDir()+"/kept", before, 0o664), t.TempDir()+"/link"
		if err := os.Symlink(kept, link); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Edit(t.Context(), link, addLine); err != nil {
			t.Fatal(err)
		}
		wantFile(t, kept, after, 0o664)
	}
}

func TestEditChangesNothingWithoutLeave(t *testing.T) {
	for name, tc := range map[string]struct {
		opts         Options
		input, fails string
		mode         os.FileMode
	}{
		"dry run":      {Options{DryRun: true, Yes: true}, "", "", 0o600},
		"no":           {Options{}, "Ｎｏ\r\n", "nothing was changed", 0o600},
		"end of input": {Options{}, "", "add --yes", 0o600},
		"unclear":      {Options{}, "xoxb-1\ny\n", "must be y or n", 0o600},
		"read-only":    {Options{Yes: true}, "", "read-only", 0o400},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := session(t, tc.opts, tc.input)
			path := save(t, t.TempDir()+"/file", "a\n", tc.mode)
			if _, err := s.Edit(t.Context(), path, addLine); (err == nil) != (tc.fails == "") || err != nil && !strings.Contains(err.Error(), tc.fails) {
				t.Errorf("got %v, want %q", err, tc.fails)
			}
			wantFile(t, path, "a\n", tc.mode)
		})
	}
}

// thinking is a person who says yes after something else has happened.
type thinking func()

func (meanwhile thinking) Read(p []byte) (int, error) {
	meanwhile()
	return copy(p, "yes\n"), nil
}

func TestEditKeepsWhatWasWrittenDuringThePrompt(t *testing.T) {
	s, _ := session(t, Options{}, "")
	path := save(t, t.TempDir()+"/file", "a\n", 0o600)
	s.input = newInput(thinking(func() { _ = os.WriteFile(path, []byte("newer\n"), 0o600) }))
	if _, err := s.Edit(t.Context(), path, addLine); err != nil {
		t.Fatal(err)
	}
	wantFile(t, path, "newer\nb\n", 0o600)
}

func TestDiffHidesSecrets(t *testing.T) {
	s, out := session(t, Options{DryRun: true}, "typed-hunter2\n")
	typed, err := s.AskSecret(t.Context(), "token", "")
	if err != nil {
		t.Fatal(err)
	}
	path := save(t, t.TempDir()+"/file", "near = hunter2\n"+`{"API_KEY": "hun\"hunter2", "args": ["--token", "hunter2"], "url": "https://me:hunter2@host"}`, 0o600)
	if _, err := s.Edit(t.Context(), path, func(text string) (string, error) { return text + "\nshown = " + typed, nil }); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String(), "hunter2") || !strings.Contains(out.String(), "+shown = (hidden)") {
		t.Errorf("the diff is:\n%s", out)
	}
}

func TestAskReadsAPipe(t *testing.T) {
	s, _ := session(t, Options{}, "\uFEFF one \r\n\r\nlast")
	for _, want := range []string{"one", "present", "last", "present"} {
		if got, err := s.Ask(t.Context(), "app id", "present"); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	if _, err := s.AskSecret(t.Context(), "app secret", ""); err == nil || !strings.Contains(err.Error(), "no app secret") {
		t.Errorf("at the end of the input: %v", err)
	}
}

func TestAskEndsWithItsContext(t *testing.T) {
	s, _ := session(t, Options{}, "")
	silent, end := io.Pipe()
	defer end.Close()
	s.input = newInput(silent)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Ask(ctx, "app id", ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestConfigureWritesOnlyAValidPrivateFile(t *testing.T) {
	s, _ := session(t, Options{Yes: true}, "")
	const before = "language = \"zh\" # mine\n"
	path := save(t, s.Home.Config(), before, 0o644)
	if err := s.Configure(t.Context(), "hub", Key{Name: "token", Value: "t"}); err == nil || !strings.Contains(err.Error(), "hub.url is missing") {
		t.Errorf("an invalid table: %v", err)
	}
	if err := s.Configure(t.Context(), "telegram", Key{Name: "token", Value: "t"}); err != nil {
		t.Fatal(err)
	}
	wantFile(t, path, before+"\n[telegram]\ntoken = \"t\"\n", 0o600)
	if err := RemoveTable("telegram")(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	wantFile(t, path, before, 0o600)
}

func TestLastingPathPrefersTheLinkOnPATH(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	other := save(t, dir+"/beckon", "#!/bin/sh\n", 0o700)
	if got, _ := lastingPath(self); got != self {
		t.Errorf("with another beckon on PATH: %s", got)
	}
	if err := errors.Join(os.Remove(other), os.Symlink(self, other)); err != nil {
		t.Fatal(err)
	}
	if got, _ := lastingPath(self); got != other {
		t.Errorf("with a link on PATH: %s", got)
	}
}

func TestAPathThatWillNotLastIsWarnedOf(t *testing.T) {
	for path, warns := range map[string]bool{
		"/home/me/.cache/go-build/ab/abcd-d/beckon":    true,
		"/opt/homebrew/Cellar/beckon/1.0.0/bin/beckon": true,
		filepath.Join(os.TempDir(), "beckon"):          true,
		"/home/me/go/bin/beckon":                       false,
	} {
		s, out := session(t, Options{}, "")
		s.Binary = path
		err := s.Add(t.Context(), Target{Kind: Agent, Add: func(context.Context, *Session) error { return nil }})
		if err != nil || strings.Contains(out.String(), "Warning") != warns {
			t.Errorf("%s: %q, %v", path, out, err)
		}
	}
}

func TestWrapKeepsCommandsAndAddressesWhole(t *testing.T) {
	const text = "Run `beckon setup --remove` or open http://127.0.0.1:7717/#token=abc now, it's `odd"
	if got := wrap(text, 20); got != "Run \n`beckon setup --remove` \nor open \nhttp://127.0.0.1:7717/#token=abc \nnow, it's `odd" {
		t.Errorf("got %q", got)
	}
}
