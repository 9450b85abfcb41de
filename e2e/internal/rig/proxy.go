package rig

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy carries TCP connections on loopback, and can cut, delay and stall
// them. It also keeps one address for a server whose port changes.
type Proxy struct {
	Addr string

	lose atomic.Bool

	mu      sync.Mutex
	target  string
	delay   time.Duration
	flowing chan struct{} // open during a stall
	conns   map[net.Conn]bool
}

// NewProxy returns a proxy that leads nowhere yet.
func NewProxy(t testing.TB) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Addr: listener.Addr().String(), flowing: make(chan struct{}), conns: map[net.Conn]bool{}}
	close(p.flowing)
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.carry(conn)
		}
	}()
	return p
}

// LeadTo sets where new connections go. With "" they are closed at once.
func (p *Proxy) LeadTo(addr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = addr
}

// Delay holds back everything that passes, in both directions.
func (p *Proxy) Delay(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = d
}

// Stall lets nothing pass, not even the end of a connection, until resume is called.
func (p *Proxy) Stall() (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	flowing := make(chan struct{})
	p.flowing = flowing
	return sync.OnceFunc(func() { close(flowing) })
}

// LoseNextResponse makes the next connection end at the server's first byte.
func (p *Proxy) LoseNextResponse() { p.lose.Store(true) }

// Cut closes every connection.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		conn.Close()
	}
}

func (p *Proxy) carry(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	target := p.target
	p.conns[client] = true
	p.mu.Unlock()
	if server, err := net.Dial("tcp", target); err == nil {
		go p.pump(server, client)
		if p.lose.Swap(false) {
			_, _ = server.Read(make([]byte, 1))
		} else {
			p.pump(client, server)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, client)
}

func (p *Proxy) pump(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	buf := make([]byte, 16<<10)
	for {
		n, err := from.Read(buf)
		p.mu.Lock()
		flowing, delay := p.flowing, p.delay
		p.mu.Unlock()
		<-flowing
		<-time.After(delay)
		if _, failed := to.Write(buf[:n]); failed != nil || err != nil {
			return
		}
	}
}
