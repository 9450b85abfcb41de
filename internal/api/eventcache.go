package api

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"weak"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/wire"
)

// events is a page of changes, ready to send.
type events struct {
	text []byte
	rev  int64 // of the last
}

// eventCache lets followers at one place share one page, so that many who have
// stopped reading hold no more than one. It keeps a page only while one does.
type eventCache struct {
	mu    sync.Mutex // held while a page is made, which takes several times its size
	pages map[place]weak.Pointer[events]
}

type place struct {
	since    int64
	turns    bool
	erasures int64
}

// after returns the next changes after a revision, or nil if there are none.
// A page may be out of date, which the pages after it then mend.
func (c *eventCache) after(ctx context.Context, in *inbox.Inbox, since int64, turns bool) (*events, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := place{since, turns, in.Erasures()}
	if page := c.pages[at].Value(); page != nil {
		return page, nil
	}
	changes := in.Changes
	if turns {
		changes = in.ChangesWithTurns
	}
	records, err := changes(ctx, since)
	if len(records) == 0 {
		return nil, err
	}
	page := &events{}
	for _, r := range records {
		page.rev, page.text = r.Rev, appendEvent(fmt.Appendf(page.text, "id: %d\n", r.Rev), wire.EventQuestion, show(r.Question, turns))
	}
	if c.pages == nil {
		c.pages = map[place]weak.Pointer[events]{}
	}
	maps.DeleteFunc(c.pages, func(_ place, p weak.Pointer[events]) bool { return p.Value() == nil })
	c.pages[at] = weak.Make(page)
	return page, nil
}
