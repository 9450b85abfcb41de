package agents

import (
	"fmt"
	"maps"
	"slices"

	"github.com/beckon/beckon/internal/setup/jsonedit"
)

// hookTable edits the "hooks" of a settings file, where each event has a list of groups, and each group a list of handlers.
type hookTable struct {
	// isOurs knows Beckon's handler, at an older path too.
	isOurs func(handler map[string]any) bool
}

// eventHook is the handler that an event should have.
type eventHook struct {
	event   string
	handler any
}

// set leaves Beckon with these handlers and no others. One that is there already keeps its place.
func (h hookTable) set(text string, wanted ...eventHook) (string, error) {
	var events map[string]any
	err := jsonedit.Get(text, "hooks", &events)
	for _, event := range slices.Sorted(maps.Keys(events)) {
		keep := 0
		if slices.ContainsFunc(wanted, func(w eventHook) bool { return w.event == event }) {
			keep = 1
		}
		for found := h.find(text, event); err == nil && len(found) > keep; found = h.find(text, event) {
			text, err = jsonedit.Remove(text, found[len(found)-1].whole)
		}
	}
	for _, w := range wanted {
		switch found := h.find(text, w.event); {
		case err != nil:
			return "", err
		case len(found) > 0:
			text, err = jsonedit.Set(text, found[0].handler, w.handler)
		default:
			text, err = jsonedit.Set(text, "hooks/"+w.event+"/-", map[string]any{"hooks": []any{w.handler}})
		}
	}
	return text, err
}

// hookPaths is the path of one of Beckon's handlers, and of all that goes with it: its group, if it is alone there.
type hookPaths struct{ handler, whole string }

// find looks past whatever has an unusual shape, which is not Beckon's.
func (h hookTable) find(text, event string) (found []hookPaths) {
	for i, entry := range value[[]any](text, "hooks/"+event) {
		group, _ := entry.(map[string]any)
		handlers, _ := group["hooks"].([]any)
		for j, entry := range handlers {
			if fields, _ := entry.(map[string]any); !h.isOurs(fields) {
				continue
			}
			p := hookPaths{whole: fmt.Sprintf("hooks/%s/%d", event, i)}
			if p.handler = fmt.Sprintf("%s/hooks/%d", p.whole, j); len(handlers) > 1 {
				p.whole = p.handler
			}
			found = append(found, p)
		}
	}
	return found
}
