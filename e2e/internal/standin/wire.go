package standin

import (
	"net"
	"sync"
	"sync/atomic"
)

// wire is a stand-in's listener. It can make the connections that it has go silent.
type wire struct {
	net.Listener
	ended chan struct{}

	mu    sync.Mutex
	lines []*line
}

func (w *wire) Accept() (net.Conn, error) {
	conn, err := w.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l := &line{Conn: conn, ended: w.ended}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, l)
	return l, nil
}

func (w *wire) silence() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, l := range w.lines {
		l.silent.Store(true)
	}
	w.lines = nil
}

// line is one connection. Once silent it passes nothing either way, not even its end.
type line struct {
	net.Conn
	silent atomic.Bool
	ended  <-chan struct{}
}

func (l *line) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if l.silent.Load() {
		<-l.ended
		l.Close()
		return 0, net.ErrClosed
	}
	return n, err
}

func (l *line) Write(p []byte) (int, error) {
	if l.silent.Load() {
		return len(p), nil
	}
	return l.Conn.Write(p)
}
