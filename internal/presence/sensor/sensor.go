// Package sensor finds out when the person last touched this machine, and
// whether its screen is locked. Each sensor is optional, and does nothing
// until it is asked.
package sensor

import (
	"context"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/presence"
)

// patience keeps one stuck sensor from delaying the news that the person has left.
const patience = time.Second

type sensor struct {
	name string
	// read fails where the sensor does not work.
	read func(context.Context) (presence.Reading, error)
}

// Options says where the person's terminals are.
type Options struct {
	Sockets func() []string // of tmux; nil means the user's own servers
	Agents  func() []int    // the processes of the agents that run on this machine
}

// Set is all the sensors of this system.
type Set struct{ sensors []sensor }

// New returns the sensors. It asks none of them yet.
func New(opts Options) *Set {
	return &Set{append([]sensor{tmuxClients(opts.Sockets), agentTerminals(opts)}, desktopSensors()...)}
}

// Read returns the latest input that any sensor knows of, and whether any finds the screen locked.
func (s *Set) Read(ctx context.Context) (all presence.Reading) {
	readings, _ := s.readEach(ctx) // one that fails has nothing to add
	for _, r := range readings {
		all.Locked = all.Locked || r.Locked
		all.Terminal, all.Desktop = later(all.Terminal, r.Terminal), later(all.Desktop, r.Desktop)
	}
	return all
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Check says of each sensor whether it works here.
func (s *Set) Check(ctx context.Context) []health.Link {
	_, errs := s.readEach(ctx)
	links := make([]health.Link, len(errs))
	for i, err := range errs {
		links[i] = health.Link{Name: s.sensors[i].name, OK: err == nil, Detail: "works"}
		if err != nil {
			links[i].Detail = err.Error()
		}
	}
	return links
}

func (s *Set) readEach(ctx context.Context) ([]presence.Reading, []error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	readings, errs := make([]presence.Reading, len(s.sensors)), make([]error, len(s.sensors))
	var all sync.WaitGroup
	for i, sensor := range s.sensors {
		all.Go(func() { readings[i], errs[i] = sensor.read(ctx) })
	}
	all.Wait()
	return readings, errs
}
