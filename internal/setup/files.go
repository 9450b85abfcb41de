package setup

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/beckon/beckon/internal/project"
)

// Files is a set of files that are wholly Beckon's, such as a plugin.
type Files struct {
	Dir     string
	Content map[string]string // by path below Dir
}

// Install writes the files, over those of another release of Beckon.
func (s *Session) Install(ctx context.Context, files Files) (changed bool, err error) {
	for _, name := range slices.Sorted(maps.Keys(files.Content)) {
		wrote, err := s.put(ctx, filepath.Join(files.Dir, name), files.Content[name])
		if changed = changed || wrote; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// Uninstall removes the files, and the folders up to Dir that this leaves empty.
func (s *Session) Uninstall(ctx context.Context, files Files) error {
	for _, name := range slices.Sorted(maps.Keys(files.Content)) {
		removed, err := s.put(ctx, filepath.Join(files.Dir, name), "")
		if err != nil {
			return err
		}
		for removed && !s.DryRun && name != "." {
			name = filepath.Dir(name)
			dir := filepath.Join(files.Dir, name)
			removed = !isLink(dir) && os.Remove(dir) == nil
		}
	}
	return nil
}

// put is an edit whose dry run shows no diff, which would bury the changes to people's own files.
func (s *Session) put(ctx context.Context, path, content string) (changed bool, err error) {
	file, err := readText(path)
	if err != nil {
		return false, err
	}
	if s.DryRun {
		s.edits = append(s.edits, edit{path: path, before: file.text, after: content})
	}
	switch {
	case file.text == content:
		return false, nil
	case !s.DryRun:
		return s.Edit(ctx, path, func(string) (string, error) { return content, nil })
	case content == "":
		s.Say("Would remove %s.", project.ShortDir(path))
	default:
		s.Say("Would write %s, a file of Beckon's own.", project.ShortDir(path))
	}
	return true, nil
}
