package claude

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/beckon/beckon/internal/project"
)

// granted looks for signs that Claude Code has made the updates, which it can
// fail to do and still run the call. Mode is the one that it was in afterwards,
// if that is known. A rule for the session leaves no sign either way.
func granted(updates []update, mode string, id identity) (signs, missing int) {
	for _, u := range updates {
		var found bool
		switch {
		case u.Mode != "" && mode != "":
			found = u.Mode == mode
		case u.Mode == "" && u.Destination != inSession:
			found = slices.ContainsFunc(settingsFiles(u.Destination, id), u.savedIn)
		default:
			continue
		}
		if found {
			signs++
		} else {
			missing++
		}
	}
	return signs, missing
}

// settingsFiles returns the files that a destination can mean. A project's are
// at the root of its repository, which for a worktree is the main tree's.
func settingsFiles(destination string, id identity) (paths []string) {
	name := "settings.json"
	switch destination {
	case everywhere:
		return []string{filepath.Join(id.Home, name)}
	case inProject:
		name = "settings.local.json"
	}
	for _, dir := range []string{id.Project, project.MainDir(id.Project)} {
		for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
			paths = append(paths, filepath.Join(dir, ".claude", name))
		}
	}
	return paths
}

func (u update) savedIn(path string) bool {
	var settings struct {
		Permissions struct{ Allow, AdditionalDirectories []string }
	}
	text, _ := readSmall(path)
	_ = json.Unmarshal([]byte(text), &settings) // a file that cannot be read holds no permission
	saved := settings.Permissions
	return !slices.ContainsFunc(u.Rules, func(r rule) bool { return !slices.Contains(saved.Allow, r.String()) }) &&
		!slices.ContainsFunc(u.Directories, func(dir string) bool { return !slices.Contains(saved.AdditionalDirectories, dir) })
}
