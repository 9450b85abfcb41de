package inbox

import (
	"context"
	"fmt"
)

// awayPrefix is followed by an enrolled machine's name, or by nothing for the whole inbox.
const awayPrefix = "away/"

// Away reports whether the person has said that they are away from a machine,
// or from all. With an empty name, only the latter counts.
func (in *Inbox) Away(machine string) bool {
	in.awayMu.RLock()
	defer in.awayMu.RUnlock()
	return in.away[""] || in.away[machine]
}

// SetAway stores whether the person is away: from the principal's machine if
// it is an enrolled one, and otherwise from all.
func (in *Inbox) SetAway(ctx context.Context, p Principal, away bool) error {
	in.awayMu.Lock()
	defer in.awayMu.Unlock()
	if in.away[p.Machine] == away {
		return nil
	}
	value := ""
	if away {
		value = "true"
	}
	if err := in.store.SetSetting(ctx, awayPrefix+p.Machine, value); err != nil {
		return fmt.Errorf("storing the away switch: %w", err)
	}
	in.away[p.Machine] = away
	in.signals.fire(anyChange)
	return nil
}

func (in *Inbox) loadAway(ctx context.Context) error {
	stored, err := in.store.Settings(ctx, awayPrefix)
	in.away = map[string]bool{}
	for machine := range stored {
		in.away[machine] = true
	}
	return err
}
