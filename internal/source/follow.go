package source

import "context"

// Follow calls look now, at each change to a file, and once more when the
// session has ended; never twice at once. The context that it gives ends when the daemon stops.
func (s *Session) Follow(path string, look func(context.Context)) {
	source := s.source
	source.mu.Lock()
	defer source.mu.Unlock()
	source.spawn(func() {
		changed := NewSignal()
		stop, err := source.Files.Watch(path, changed.Raise)
		if err != nil {
			source.Log.Warn("the end of a turn may be missed", "agent", s.key.kind, "error", err)
		}
		defer stop()
		for {
			look(source.ctx)
			select {
			case <-changed:
			case <-s.ctx.Done():
				look(source.ctx)
				return
			case <-source.ctx.Done():
				return
			}
		}
	})
}
