package inbox

import "sync"

// topic names what a reader waits for.
type topic string

const anyChange topic = ""

func askChange(ask string) topic { return topic("ask " + ask) }

// signals wakes readers by closing a channel, which never blocks the writer.
type signals struct {
	mu      sync.Mutex
	waiting map[topic]chan struct{}
}

func (s *signals) next(t topic) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = map[topic]chan struct{}{}
	}
	if s.waiting[t] == nil {
		s.waiting[t] = make(chan struct{})
	}
	return s.waiting[t]
}

func (s *signals) fire(t topic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ch := s.waiting[t]; ch != nil {
		close(ch)
		delete(s.waiting, t)
	}
}
