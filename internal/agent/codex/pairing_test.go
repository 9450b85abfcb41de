package codex

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/holder"
)

func TestPairing(t *testing.T) {
	server := &host{Process: &holder.Process{Socket: "socket"}}
	// A scan names its terminals by digits and its threads by letters, in the order in which they began.
	for name, c := range map[string]struct {
		order string
		scans []string
		want  string
	}{
		"each in its own":          {"1a2b", []string{"1a2b"}, "a in 1, b in 2"},
		"two started at once":      {"12ab", []string{"12ab"}, "a in 0, b in 0"},
		"one exits":                {"1a2b", []string{"1a2b", "1ab"}, "a in 1, b in 2 closed"},
		"and is resumed":           {"1a2", []string{"1a", "a", "a2"}, "a in 2"},
		"and exits again":          {"1a2", []string{"1a", "a", "a2", "a"}, "a in 2 closed"},
		"or moves on":              {"1a2b", []string{"1a", "a", "a2", "a2b"}, "a in 2 unsure, b in 0 unsure"},
		"a new one in its place":   {"1a2b", []string{"1a", "a", "a2b"}, "a in 1 closed, b in 2"},
		"one moves on":             {"1a2bc", []string{"1a2b", "1a2bc"}, "a in 1 unsure, b in 2 unsure, c in 0 unsure"},
		"and its thread unloads":   {"1a2bc", []string{"1a2b", "1a2bc", "12bc"}, "b in 2, c in 1"},
		"before Beckon had looked": {"1ab", []string{"1ab"}, "a in 1 unsure, b in 0 unsure"},
	} {
		var p pairing
		for _, scan := range c.scans {
			threads := map[string]*location{}
			var terminals []holder.Terminal
			for _, r := range scan {
				began := time.Unix(int64(strings.IndexRune(c.order, r)), 0)
				if r >= 'a' {
					threads[string(r)] = &location{host: server, opened: began}
					continue
				}
				var terminal holder.Terminal
				terminal.ID.PID, terminal.Started = int(r-'0'), began
				terminals = append(terminals, terminal)
			}
			p.pair(threads, func() []holder.Terminal { return terminals })
		}
		var got []string
		for _, id := range slices.Sorted(maps.Keys(p.windows)) {
			w := p.windows[id]
			text := fmt.Sprint(id, " in ", w.ID.PID)
			if !w.closed.IsZero() {
				text += " closed"
			}
			if !w.unsureUntil.IsZero() {
				text += " unsure"
			}
			got = append(got, text)
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
