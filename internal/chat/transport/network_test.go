package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/chat"
)

// deafConn loses all that it writes once the flag is set, as a connection does after sleep.
type deafConn struct {
	net.Conn
	dead *atomic.Bool
}

func (c deafConn) Write(p []byte) (int, error) {
	if c.dead.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

// http2Network returns a network that has made one call to an HTTP/2 server, on a connection that kill deafens.
func http2Network(t *testing.T, ping time.Duration) (n *Network, call func() error, kill func()) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	n = NewNetwork()
	t.Cleanup(n.DropConnections)
	n.pool.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	n.pool.TLSClientConfig.RootCAs.AddCert(server.Certificate())
	if n.pool.HTTP2.SendPingTimeout+n.pool.HTTP2.PingTimeout+CallTimeout > time.Minute {
		t.Error("the health check leaves no time for a call within a minute of a break")
	}
	n.pool.HTTP2.SendPingTimeout, n.pool.HTTP2.PingTimeout = ping, ping
	var latest atomic.Pointer[atomic.Bool]
	n.pool.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := n.dial(ctx, network, address)
		latest.Store(new(atomic.Bool))
		return deafConn{conn, latest.Load()}, err
	}
	call = func() error {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		resp, err := n.Stream(req) // which no timeout ends
		if err == nil && resp.ProtoMajor != 2 {
			t.Errorf("the call used %s", resp.Proto)
		}
		if err == nil {
			resp.Body.Close()
		}
		return err
	}
	if err := call(); err != nil {
		t.Fatal(err)
	}
	return n, call, func() { latest.Load().Store(true) }
}

func TestADeadHTTP2ConnectionIsFoundByAPing(t *testing.T) {
	t.Parallel()
	_, call, kill := http2Network(t, time.Second)
	kill()
	_ = call() // it may fail, or be made again, but it returns
	if err := call(); err != nil {
		t.Errorf("the next call failed too: %v", err)
	}
}

func TestDroppingConnectionsLeavesNoDeadOneToUse(t *testing.T) {
	t.Parallel()
	n, call, kill := http2Network(t, time.Hour)
	kill()
	n.DropConnections()
	if err := call(); err != nil {
		t.Errorf("the call after a wake failed: %v", err)
	}
}

func TestDroppingConnectionsEndsACallUnderWay(t *testing.T) {
	t.Parallel()
	n := NewNetwork()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		n.DropConnections()
		<-r.Context().Done()
	}))
	defer server.Close()
	if class, err := try(t, n, server.URL); err == nil || class != chat.MaybeSent {
		t.Errorf("got %v of class %d, want an error that leaves the call in doubt", err, class)
	}
}

func try(t *testing.T, n *Network, address string) (chat.Class, error) {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address, nil)
	resp, err := n.Stream(req)
	if err == nil {
		resp.Body.Close()
	}
	return chat.FailureOf(err).Class, err
}

func TestFailuresAreClassedAndNameNoAddress(t *testing.T) {
	t.Parallel()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.FormValue("status"))
		w.WriteHeader(status)
	})
	server, untrusted := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer server.Close()
	defer untrusted.Close()
	for address, want := range map[string]chat.Class{
		server.URL + "/secret?status=500": chat.ServerDown,
		server.URL + "/secret?status=502": chat.ServerDown,
		server.URL + "/secret?status=503": chat.TryAgain,
		untrusted.URL + "/secret":         chat.TryAgain,
	} {
		if class, err := try(t, NewNetwork(), address); err == nil || class != want || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v of class %d, want class %d", address, err, class, want)
		}
	}
}
