package sensor

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/place"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/tmux"
)

// tmuxClients sees keys in any pane, and none that a program sent there.
func tmuxClients(sockets func() []string) sensor {
	return sensor{"tmux", func(ctx context.Context) (presence.Reading, error) {
		clients := tmux.Clients(ctx, sockets())
		if len(clients) == 0 {
			return presence.Reading{}, errors.New("no terminal is attached")
		}
		key := clients[0].LastKey
		if end := key.Add(time.Second); end.Before(time.Now()) { // tmux rounds down, and nobody should be called idle early
			key = end
		}
		return presence.Reading{Terminal: key}, nil
	}}
}

// agentTerminals sees keys in the terminals of agents that run outside tmux.
func agentTerminals(opts Options) sensor {
	var mu sync.Mutex
	var known map[proc.ID]place.Terminal // since finding one runs tmux
	return sensor{"agents' terminals", func(ctx context.Context) (r presence.Reading, err error) {
		mu.Lock()
		defer mu.Unlock()
		running := map[proc.ID]place.Terminal{}
		for _, pid := range opts.Agents() {
			info, err := proc.Find(pid)
			if err != nil {
				continue
			}
			terminal, ok := known[info.ID]
			if !ok {
				// Cut short, the search might have missed its pane.
				if terminal, err = place.Find(ctx, opts.Sockets(), pid); err != nil || ctx.Err() != nil {
					continue
				}
			}
			running[info.ID] = terminal
			r.Terminal = later(r.Terminal, terminal.LastKey())
		}
		if known = running; r.Terminal.IsZero() {
			return r, errors.New("no agent runs in a terminal outside tmux")
		}
		return r, nil
	}}
}
