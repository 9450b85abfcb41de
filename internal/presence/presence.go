// Package presence knows whether the person is at a machine, and whether they
// may be disturbed. They are away if they said so, if the screen is locked, or
// if no input has been seen for a while. With nothing to go by, they are here.
//
// Sensors are asked only when somebody wants to know, or waits for the person to leave.
package presence

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/beckon/beckon/internal/broadcast"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
)

// State is where the person is.
type State string

// The states. All but Here count as away.
const (
	Here   State = "here"
	Idle   State = "idle"
	Locked State = "locked"
	Away   State = "away" // they said so
)

// Options configures a Presence.
type Options struct {
	Store Store
	// Sense asks the sensors. It is called by one goroutine at a time, and must end with its context.
	Sense func(context.Context) Reading
	// Waiting reports whether anything waits for the person, and a channel that is closed when that may change.
	Waiting func() (bool, <-chan struct{})
}

// Presence is safe for concurrent use. Its methods name a machine as the owner
// of a question does: this one by the empty string.
type Presence struct {
	opts    Options
	sensing sync.Mutex       // held while the sensors are asked
	storing sync.Mutex       // held while a switch is stored
	wanted  atomic.Bool      // somebody waits for the person to leave
	nudge   broadcast.Signal // tells Run so

	mu       sync.Mutex
	changed  broadcast.Signal
	notify   config.Notify
	switches switches
	seen     seen
	inferred State
	remote   map[string]Remote
}

// Remote is what another machine says of its person.
type Remote struct {
	State      State
	QuietUntil time.Time
}

// Open loads the switches.
func Open(ctx context.Context, opts Options) (*Presence, error) {
	p := &Presence{opts: opts, inferred: Here, remote: map[string]Remote{}}
	return p, p.load(ctx)
}

// Configure puts the idle time and the quiet hours in force.
func (p *Presence) Configure(notify config.Notify) {
	p.update(func() { p.notify, p.seen.askedAt = notify, time.Time{} })
}

// update makes a change under the lock, and tells those who wait.
func (p *Presence) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Fire()
}

// Woke tells those who wait to look again: timers stand still in sleep.
func (p *Presence) Woke() { p.update(func() { p.seen.askedAt = time.Time{} }) }

// Changed returns a channel that is closed when a state, a switch or the quiet
// may have changed. Call it before reading, so that no change falls in between.
func (p *Presence) Changed() <-chan struct{} { return p.changed.Next() }

// State returns where a machine's person is. For this machine it asks the
// sensors, unless they have just been asked, and so may take some milliseconds.
// Whoever is told Here is told through Changed when the person leaves, as long as a question is open.
func (p *Presence) State(ctx context.Context, machine string) State {
	if machine != "" {
		return p.Known(machine)
	}
	state := p.look(ctx)
	if state == Here && !p.wanted.Swap(true) {
		p.nudge.Fire()
	}
	return state
}

func (p *Presence) look(ctx context.Context) State {
	if p.SaidAway("") {
		return Away
	}
	return p.infer(ctx)
}

// Known is State as it was last worked out.
func (p *Presence) Known(machine string) State {
	if p.SaidAway(machine) {
		return Away
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if machine == "" {
		return p.inferred
	}
	if state := p.remote[machine].State; state == Idle || state == Locked {
		return state
	}
	return Here
}

// Away reports whether a machine's person is anywhere but here.
func (p *Presence) Away(ctx context.Context, machine string) bool {
	return p.State(ctx, machine) != Here
}

// Reported returns what another machine last said of its person, or nothing.
func (p *Presence) Reported(machine string) State {
	if p.switchedOn(machine) {
		return Away
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.remote[machine].State
}

// SetRemote takes another machine's word on its person. The zero Remote forgets it.
func (p *Presence) SetRemote(ctx context.Context, machine string, r Remote) error {
	if away := r.State == Away; away != p.switchedOn(machine) {
		if err := p.SetAway(ctx, machine, away, 0); err != nil {
			return err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.remote[machine]; old.State != r.State || !old.QuietUntil.Equal(r.QuietUntil) {
		p.remote[machine] = r
		p.changed.Fire()
	}
	return nil
}

// QuietUntil returns when the quiet that now holds for a machine's questions
// ends, or the zero time if none does. This machine's holds for all.
func (p *Presence) QuietUntil(machine string) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now().Round(0)
	end := latest(now, p.switches.MutedUntil, p.remote[machine].QuietUntil, p.notify.Quiet.Until(now))
	if end = latest(end, p.notify.Quiet.Until(end.Local())); end.Equal(now) { // a mute may end in the quiet hours
		return time.Time{}
	}
	return end
}

func latest(t time.Time, others ...time.Time) time.Time {
	for _, other := range others {
		if other.After(t) {
			t = other
		}
	}
	return t
}

// Describe says how this machine's person stands.
func (p *Presence) Describe(ctx context.Context) health.Presence {
	state := p.look(ctx)
	d := health.Presence{State: string(state), Away: state == Away, QuietUntil: p.QuietUntil("").UTC()}
	p.mu.Lock()
	defer p.mu.Unlock()
	if d.Away {
		d.AwaySince, d.AwayUntil = p.switches.AwaySince, p.switches.AwayUntil
	}
	if p.switches.MutedUntil.After(time.Now()) {
		d.MutedUntil = p.switches.MutedUntil
	}
	return d
}
