package presence

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Store is the storage that the switches need.
type Store interface {
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}

const (
	awayPrefix = "away/" // followed by an enrolled machine's name, or by nothing for this one
	timesKey   = "presence"
)

// switches is what the person has set.
type switches struct {
	away       map[string]bool
	AwaySince  time.Time `json:"away_since,omitzero"`
	AwayUntil  time.Time `json:"away_until,omitzero"`
	MutedUntil time.Time `json:"muted_until,omitzero"`
}

func (p *Presence) load(ctx context.Context) error {
	away, err := p.opts.Store.Settings(ctx, awayPrefix)
	if err != nil {
		return err
	}
	p.switches.away = map[string]bool{}
	for machine := range away {
		p.switches.away[machine] = true
	}
	times, err := p.opts.Store.Settings(ctx, timesKey)
	_ = json.Unmarshal([]byte(times[""]), &p.switches) // with none, a switch has no end
	return err
}

// SaidAway reports whether the person has said that they are away from a machine. This machine's switch holds for all.
func (p *Presence) SaidAway(machine string) bool { return p.switchedOn("") || p.switchedOn(machine) }

func (p *Presence) switchedOn(machine string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.switches
	return s.away[machine] && (machine != "" || s.AwayUntil.IsZero() || s.AwayUntil.After(time.Now()))
}

// SetAway stores a machine's away switch. This machine's may last for a time; zero is until it is switched off.
func (p *Presence) SetAway(ctx context.Context, machine string, away bool, lasts time.Duration) error {
	p.storing.Lock()
	defer p.storing.Unlock()
	if machine == "" && away {
		was := p.switchedOn("")
		err := p.storeTimes(ctx, func(s *switches, now time.Time) {
			if !was {
				s.AwaySince = now
			}
			if s.AwayUntil = (time.Time{}); lasts > 0 {
				s.AwayUntil = now.Add(lasts)
			}
		})
		if err != nil {
			return err
		}
	}
	value := ""
	if away {
		value = "true"
	}
	if err := p.opts.Store.SetSetting(ctx, awayPrefix+machine, value); err != nil {
		return fmt.Errorf("storing the away switch: %w", err)
	}
	p.update(func() { p.switches.away[machine] = away })
	return nil
}

// Mute keeps everything quiet for a time. Zero ends that, but not the quiet hours.
func (p *Presence) Mute(ctx context.Context, lasts time.Duration) error {
	p.storing.Lock()
	defer p.storing.Unlock()
	return p.storeTimes(ctx, func(s *switches, now time.Time) { s.MutedUntil = now.Add(lasts) })
}

func (p *Presence) storeTimes(ctx context.Context, change func(s *switches, now time.Time)) error {
	p.mu.Lock()
	next := p.switches
	p.mu.Unlock()
	change(&next, time.Now().UTC())
	encoded, err := json.Marshal(next)
	if err == nil {
		err = p.opts.Store.SetSetting(ctx, timesKey, string(encoded))
	}
	if err != nil {
		return fmt.Errorf("storing the switch: %w", err)
	}
	p.update(func() { p.switches = next })
	return nil
}
