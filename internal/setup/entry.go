package setup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"
)

// Entry is Beckon's entry in another program's settings.
type Entry struct {
	Path string
	Add  Change
	// Remove also takes out whatever held nothing but the entry.
	Remove Change
	// Blank is a file with no settings. It is left where a link keeps the file from being removed.
	Blank string
}

// leftover is what Remove would take out too, although it was there before
// Add: an empty table, say, or an empty file. It is kept in Beckon's home, and
// holds none of the file's other content.
type leftover struct {
	Sum   string       `json:"sum"` // of the text that Edits apply to
	Edits []udiff.Edit `json:"edits"`
}

// AddEntry is [Session.Edit] for an entry that RemoveEntry can take out byte for byte.
func (s *Session) AddEntry(ctx context.Context, entry Entry) (changed bool, err error) {
	before, added, err := plan(entry.Path, entry.Add)
	if err != nil {
		return false, err
	}
	if changed, err = s.Edit(ctx, entry.Path, entry.Add); err != nil || !changed || s.DryRun {
		return changed, err
	}
	return true, s.noteLeftover(entry, before, added)
}

func (s *Session) noteLeftover(entry Entry, before textFile, added string) error {
	if without, err := entry.Remove(before.text); err != nil || without != before.text {
		return err // an update, which leaves the first note standing
	}
	removed, err := entry.Remove(added)
	if err != nil {
		return err
	}
	if removed == before.text && (removed != "" || !before.exists) {
		return s.forgetLeftover(entry)
	}
	note, err := json.Marshal(leftover{Sum: sum(removed), Edits: udiff.Strings(removed, before.text)})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(s.leftoverPath(entry)), 0o700)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.leftoverPath(entry), note, 0o600)
}

// RemoveEntry takes an entry out, and removes a file that only AddEntry made.
func (s *Session) RemoveEntry(ctx context.Context, entry Entry) error {
	var left leftover
	if note, err := os.ReadFile(s.leftoverPath(entry)); err != nil || json.Unmarshal(note, &left) != nil {
		left = leftover{} // without it the file means the same
	}
	changed, err := s.edit(ctx, entry.Path, func(text string) (string, error) {
		removed, err := entry.Remove(text)
		switch {
		case err != nil || removed == text:
			return removed, err
		case sum(removed) == left.Sum:
			return udiff.Apply(removed, left.Edits)
		case removed == "" && isLink(entry.Path):
			return entry.Blank, nil
		}
		return removed, nil
	}, left.Sum == sum(""))
	if err != nil || !changed || s.DryRun {
		return err
	}
	return s.forgetLeftover(entry)
}

func (s *Session) leftoverPath(entry Entry) string {
	return s.Home.File(filepath.Join(notesDir, sum(entry.Path)+".json"))
}

func (s *Session) forgetLeftover(entry Entry) error {
	if err := os.Remove(s.leftoverPath(entry)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func sum(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
