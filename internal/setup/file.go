package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"

	"github.com/beckon/beckon/internal/project"
)

// Change turns a file's text into what it should be. It sees no byte-order
// mark and only "\n", and an absent file is empty. An error should name the line.
type Change func(text string) (string, error)

// Edit applies a change to a file, and reports whether there was anything to
// change. It shows the diff and asks first; with --yes it does neither, and in
// a dry run it only shows the diff. A new file is private, and one that is left
// empty is removed. No is [ErrDeclined].
func (s *Session) Edit(ctx context.Context, path string, change Change) (changed bool, err error) {
	return s.edit(ctx, path, change, false)
}

func (s *Session) edit(ctx context.Context, path string, change Change, keepEmpty bool) (changed bool, err error) {
	file, text, err := plan(path, change)
	if err != nil {
		return false, err
	}
	name, e := project.ShortDir(path), edit{path: path, before: file.text, after: text}
	if s.DryRun {
		s.edits = append(s.edits, e)
	}
	switch {
	case text == file.text:
		s.Say("%s needs no change.", name)
		return false, nil
	case s.DryRun:
		s.Say("%s", s.diff(e))
		return true, nil
	case !s.Yes && !s.agreed:
		s.Say("%s", s.diff(e))
		if ok, err := s.Confirm(ctx, "Change "+name+"?"); err != nil || !ok {
			return false, cmp.Or(err, ErrDeclined)
		}
	}
	// Its agent may have written the file while the person thought.
	if file, text, err = plan(path, change); err != nil {
		return false, err
	}
	verb := "Changed"
	switch {
	case text == "" && !keepEmpty && !file.link:
		verb, err = "Removed", os.Remove(path)
	case !file.exists:
		verb, err = "Created", file.write(text)
	default:
		err = file.write(text)
	}
	if err != nil {
		return false, fmt.Errorf("changing %s: %w", path, err)
	}
	if s.changed = true; !s.agreed { // otherwise the question listed it
		s.Say("%s %s.", verb, name)
	}
	return true, nil
}

func plan(path string, change Change) (file textFile, text string, err error) {
	if file, err = readText(path); err != nil {
		return file, "", err
	}
	if text, err = change(file.text); err != nil {
		return file, "", fmt.Errorf("%s: %w", path, err)
	}
	return file, text, nil
}

// diff has no lines of context, since those may hold other programs' secrets.
func (s *Session) diff(e edit) string {
	name := project.ShortDir(e.path)
	diff, _ := udiff.ToUnified(name, name, e.before, udiff.Lines(e.before, e.after), 0) // its own edits always fit
	for _, secret := range s.secrets {
		diff = strings.ReplaceAll(diff, secret, "(hidden)")
	}
	secretPair := regexp.MustCompile(`(?i)((?:secret|token|key|password|authorization)[\w-]*["']?\s*[:=,]\s*)("(?:[^"\\\n]|\\.)*"|'[^'\n]*')`)
	diff = secretPair.ReplaceAllString(diff, `$1"(hidden)"`)
	diff = regexp.MustCompile(`://[^/\s@"]+@`).ReplaceAllString(diff, "://(hidden)@")
	return strings.TrimSuffix(diff, "\n")
}

const byteOrderMark = "\uFEFF"

// textFile is a file's text, and how it was saved.
type textFile struct {
	path         string
	text         string
	exists, link bool
	bom, crlf    bool
}

func readText(path string) (textFile, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return textFile{}, err
	}
	if text := string(data); strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || strings.Contains(text, "\x00") {
		return textFile{}, fmt.Errorf("%s: it is saved as UTF-16, or is not text: save it as UTF-8", path)
	}
	f := textFile{path: path, exists: err == nil, link: isLink(path)}
	f.text, f.bom = strings.CutPrefix(string(data), byteOrderMark)
	// Mixed line ends stay mixed.
	if n := strings.Count(f.text, "\n"); n > 0 && n == strings.Count(f.text, "\r\n") {
		f.text, f.crlf = strings.ReplaceAll(f.text, "\r\n", "\n"), true
	}
	return f, nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func (f textFile) write(text string) error {
	if f.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if f.bom {
		text = byteOrderMark + text
	}
	path := f.path
	if f.link {
		var err error
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return fmt.Errorf("it is a link that leads nowhere: %w", err)
		}
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 {
		return errors.New("it is read-only: make it writable, or add what --dry-run shows by hand")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
}
