package presence

import (
	"context"
	"time"
)

const (
	// fresh is how long a reading stands before the sensors are asked again.
	fresh = 250 * time.Millisecond
	// senseWait bounds how long a sensor that hangs can hold up a card.
	senseWait = time.Second
	// lockCheck is how soon a locked screen is noticed while something waits.
	lockCheck = 5 * time.Second
	// inputCheck is how soon AwaitInput notices a key.
	inputCheck = 750 * time.Millisecond
)

// Reading is what the sensors see. A zero time means no sign.
type Reading struct {
	Terminal time.Time // the last key in tmux or in an agent's terminal
	Desktop  time.Time // the last key or motion on the desktop, which includes its lock screen
	Locked   bool
}

// seen is what readings and inputs have added up to. Its times have no
// monotonic part, because time in which the machine slept counts as idle.
type seen struct {
	askedAt     time.Time
	lastInput   time.Time
	lockedSince time.Time // zero while the screen is not locked
}

// Input records that the person has just typed a prompt or used the page.
func (p *Presence) Input() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seen.lastInput = time.Now().Round(0)
	p.judge()
}

// AwaitInput waits until the person is seen to do something at this machine, even if they said that they are away.
func (p *Presence) AwaitInput(ctx context.Context) error {
	for since := time.Now(); ; {
		select {
		case <-time.After(inputCheck):
		case <-ctx.Done():
			return ctx.Err()
		}
		if p.sense(ctx); p.lastInput().After(since) {
			return nil
		}
	}
}

func (p *Presence) lastInput() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen.lastInput
}

func (p *Presence) idleTime() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.notify.Idle.Duration
}

func (p *Presence) infer(ctx context.Context) State {
	if p.idleTime() > 0 {
		p.sense(ctx)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.judge()
}

// judge works out the state from what has been seen. The caller holds the lock.
func (p *Presence) judge() State {
	state, idle, s := Here, p.notify.Idle.Duration, p.seen
	quiet := !s.lastInput.IsZero() && time.Since(s.lastInput) >= idle
	switch {
	case idle == 0:
	case !s.lockedSince.IsZero() && (quiet || !s.lastInput.After(s.lockedSince)): // later input comes over the network
		state = Locked
	case quiet:
		state = Idle
	}
	if state != p.inferred {
		p.inferred = state
		p.changed.Fire()
	}
	return state
}

func (p *Presence) sense(ctx context.Context) {
	p.sensing.Lock()
	defer p.sensing.Unlock()
	p.mu.Lock()
	stale := time.Since(p.seen.askedAt).Abs() >= fresh
	p.mu.Unlock()
	if !stale {
		return
	}
	// One caller's hurry must not leave the others a reading with nothing in it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), senseWait)
	defer cancel()
	r := p.opts.Sense(ctx)

	p.mu.Lock()
	defer p.mu.Unlock()
	s, now := &p.seen, time.Now().Round(0)
	if s.askedAt = now; !r.Locked {
		s.lockedSince, s.lastInput = time.Time{}, latest(s.lastInput, r.Desktop)
	} else if s.lockedSince.IsZero() {
		s.lockedSince = now
	}
	if s.lastInput = latest(s.lastInput, r.Terminal).Round(0); s.lastInput.After(now) { // the clock was set back
		s.lastInput = now
	}
}

// Run notices, until ctx ends, that the person leaves while something waits for that, and that a switch runs out.
func (p *Presence) Run(ctx context.Context) error {
	for {
		changed, nudged := p.Changed(), p.nudge.Next()
		waiting, news := p.opts.Waiting()
		var check <-chan time.Time
		if !waiting {
			p.wanted.Store(false)
			select {
			case <-news: // whoever asked about what has just come must be heard
				p.wanted.Store(true)
			default:
			}
		} else if p.wanted.Load() && p.idleTime() > 0 && p.Known("") == Here {
			check = time.After(p.untilNextLook())
		}
		select {
		case <-changed:
		case <-nudged:
		case <-news:
		case <-check:
			p.infer(ctx)
		case <-p.switchEnds(waiting):
			p.Woke()
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *Presence) untilNextLook() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle, s := p.notify.Idle.Duration, p.seen
	next := s.askedAt.Add(min(lockCheck, idle))
	if goesIdle := s.lastInput.Add(idle); !s.lastInput.IsZero() && goesIdle.Before(next) {
		next = latest(goesIdle, s.askedAt.Add(fresh))
	}
	return time.Until(next)
}

// switchEnds returns a channel that gets a value when a timed away or a mute
// runs out, or while something waits, when the quiet begins or ends.
func (p *Presence) switchEnds(waiting bool) <-chan time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	ends := []time.Time{p.switches.AwayUntil, p.switches.MutedUntil}
	if waiting {
		ends = append(ends, p.notify.Quiet.NextChange(now))
		for _, r := range p.remote {
			ends = append(ends, r.QuietUntil)
		}
	}
	var next time.Time
	for _, end := range ends {
		if end.After(now) && (next.IsZero() || end.Before(next)) {
			next = end
		}
	}
	if next.IsZero() {
		return nil
	}
	return time.After(next.Sub(now))
}
