package opencode

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/beckon/beckon/internal/proc"
)

func (w *Watcher) tabsFile() string { return filepath.Join(w.state, "latest", "tui", "tabs.json") }

// findTerminals returns the terminals that may be showing each session. The
// service knows nothing of them, but they keep a list of their tabs, by the
// directory that they run in. A session of `opencode run` has no tab.
func (w *Watcher) findTerminals(ctx context.Context) map[string][]proc.Info {
	type group struct{ Tabs []struct{ SessionID string } }
	var saved struct {
		Global group
		Cwd    map[string]group
	}
	if data, err := os.ReadFile(w.tabsFile()); err != nil || json.Unmarshal(data, &saved) != nil {
		return nil
	}
	shown := map[string][]proc.Info{}
	for pid, dir := range proc.Named(ctx, "opencode") {
		info, err := proc.Find(pid)
		if err != nil || info.Terminal == 0 { // the service has none
			continue
		}
		for _, tab := range append(saved.Cwd[dir].Tabs, saved.Global.Tabs...) {
			shown[tab.SessionID] = append(shown[tab.SessionID], info)
		}
	}
	return shown
}

// awaitTerminals looks at every session again when one of the terminals exits.
func (w *Watcher) awaitTerminals(ctx context.Context, terminals []proc.Info) {
	for _, terminal := range terminals {
		if _, awaited := w.terminals.LoadOrStore(terminal.ID, true); !awaited {
			w.tasks.Go(func() {
				if terminal.ID.Wait(ctx) == nil {
					w.terminals.Delete(terminal.ID)
					w.touch(everything)
				}
			})
		}
	}
}
