package outbox

import (
	"context"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/chat"
)

// pacer keeps calls within a platform's rates. A call holds a slot of each rate
// from before it starts until the rate's span has passed since it ended, so no
// delay on the way can bring calls closer together at the far end.
type pacer struct {
	mu      sync.Mutex
	buckets map[string]*bucket
}

type bucket struct {
	slots chan struct{}
	users int // those who hold a slot or wait for one
}

// reserve waits for a slot of each rate, and reports whether it had to. Unless
// ctx ended, the caller must call release, saying whether it made its call.
func (p *pacer) reserve(ctx context.Context, rates []chat.Rate) (release func(called bool), waited bool) {
	var held []chat.Rate
	release = func(called bool) {
		for _, r := range held {
			if called {
				time.AfterFunc(r.Per, func() { p.leave(r, true) })
			} else {
				p.leave(r, true)
			}
		}
	}
	for _, r := range rates {
		slots := p.enter(r)
		waited = waited || len(slots) == cap(slots)
		select {
		case slots <- struct{}{}:
			held = append(held, r)
		case <-ctx.Done():
			p.leave(r, false)
			release(false)
			return nil, true
		}
	}
	return release, waited
}

func (p *pacer) enter(r chat.Rate) chan<- struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.buckets[r.Bucket]
	if b == nil {
		b = &bucket{slots: make(chan struct{}, r.Calls)}
		p.buckets[r.Bucket] = b
	}
	b.users++
	return b.slots
}

func (p *pacer) leave(r chat.Rate, holding bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.buckets[r.Bucket]
	if holding {
		<-b.slots
	}
	if b.users--; b.users == 0 {
		delete(p.buckets, r.Bucket)
	}
}
