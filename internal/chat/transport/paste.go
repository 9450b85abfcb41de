package transport

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/chat"
)

const (
	// Apps look for a line end or a space to cut at, as far back as half the limit.
	// A piece of that length is often a whole message, so it waits only briefly.
	waitAfterLongPiece = 2 * time.Second
	// A piece that fills a message was all but certainly cut.
	waitAfterFullPiece = 10 * time.Second
	// clockStep allows for a platform that gives times in whole seconds.
	clockStep = time.Second
	// rememberedPieces is more than a platform delivers again at one time.
	rememberedPieces = 256
)

// Pastes hands messages to a receiver, and joins those that an app cut from one
// long paste. It holds a message that may be such a piece until [Pastes.Release]
// finds that no more is coming. It is safe for concurrent use.
type Pastes struct {
	Receiver chat.Receiver
	Limit    int // the length at which the platform's apps cut

	mu     sync.Mutex
	held   []*paste
	joined []chat.Ref // later pieces, which must never count by themselves
}

// paste is the pieces so far, under the first one's id.
type paste struct {
	chat.Message
	full    bool      // the last piece filled its message
	lastAt  time.Time // of that piece, by the platform's clock
	arrived time.Time
}

func (p *paste) patience() time.Duration {
	if p.full {
		return waitAfterFullPiece
	}
	return waitAfterLongPiece
}

func (p *paste) goesOnIn(m chat.Message) bool {
	gap := m.At.Sub(p.lastAt)
	return !m.Edited && (m.Quotes == "" || m.Quotes == p.Quotes) && gap >= 0 && gap <= p.patience()+clockStep
}

// Add takes a message, and its length as the platform counts it.
func (ps *Pastes) Add(ctx context.Context, m chat.Message, length int) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if slices.Contains(ps.joined, m.Ref) || slices.ContainsFunc(ps.held, func(p *paste) bool { return p.Ref == m.Ref }) {
		return nil
	}
	next := &paste{Message: m, full: length >= ps.Limit, lastAt: m.At, arrived: time.Now()}
	if i := ps.latestOf(m); i >= 0 {
		earlier := ps.held[i]
		switch {
		case earlier.goesOnIn(m):
			next.Message = earlier.with(m)
			ps.joined = append(ps.joined[max(len(ps.joined)-rememberedPieces, 0):], m.Ref)
			ps.held = slices.Delete(ps.held, i, i+1)
		case m.Edited || m.At.Before(earlier.lastAt): // it says nothing of whether more is coming
		default:
			if err := ps.Receiver.Message(ctx, earlier.Message); err != nil {
				return err
			}
			ps.held = slices.Delete(ps.held, i, i+1)
		}
	}
	if length >= ps.Limit/2 && !m.Edited {
		ps.held = append(ps.held, next)
		return nil
	}
	err := ps.Receiver.Message(ctx, next.Message)
	if err != nil && next.Ref != m.Ref { // its later pieces will not be taken again
		ps.held = append(ps.held, next)
	}
	return err
}

// latestOf returns the position of the latest held paste by a message's sender in its chat, or -1.
func (ps *Pastes) latestOf(m chat.Message) int {
	for i, p := range slices.Backward(ps.held) {
		if p.Ref.Chat == m.Ref.Chat && p.User == m.User {
			return i
		}
	}
	return -1
}

// with joins the next piece on. The white space at which an app cut is gone, and a line end stands for it.
func (p *paste) with(next chat.Message) chat.Message {
	m := p.Message
	if !p.full {
		m.Text += "\n"
	}
	m.Text += next.Text
	m.Mention, m.Omits = m.Mention || next.Mention, cmp.Or(m.Omits, next.Omits)
	return m
}

// Holding reports whether any paste waits for its rest.
func (ps *Pastes) Holding() bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return len(ps.held) > 0
}

// Release hands over the pastes that have waited long enough. It returns how
// long it is until the next one has, or zero if none is held.
func (ps *Pastes) Release(ctx context.Context) (wait time.Duration, _ error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range slices.Clone(ps.held) {
		if left := p.patience() - time.Since(p.arrived); left > 0 {
			wait = min(cmp.Or(wait, left), left)
			continue
		}
		if err := ps.Receiver.Message(ctx, p.Message); err != nil {
			return 0, err
		}
		ps.held = slices.DeleteFunc(ps.held, func(other *paste) bool { return other == p })
	}
	return wait, nil
}

// Drain releases pastes until none is held.
func (ps *Pastes) Drain(ctx context.Context) error {
	for {
		wait, err := ps.Release(ctx)
		if wait == 0 {
			return err
		}
		if err := Pause(ctx, wait); err != nil {
			return err
		}
	}
}
