package rig

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// PageURL returns the web inbox's address, with its token in the fragment.
func (m *Machine) PageURL() *url.URL {
	m.T.Helper()
	address, err := url.Parse(strings.TrimSpace(m.Run("open", "--print")))
	if err != nil {
		m.T.Fatal(err)
	}
	return address
}

// Hub is a machine that others report to, through a proxy.
type Hub struct {
	*Machine
	Proxy *Proxy
}

// NewHub starts a hub with the given config.toml.
func NewHub(t testing.TB, toml string) *Hub {
	t.Helper()
	return NewHubOn(NewMachine(t), toml)
}

// NewHubOn is NewHub on a given machine.
func NewHubOn(m *Machine, toml string) *Hub {
	m.T.Helper()
	h := &Hub{m, NewProxy(m.T)}
	h.Configure("machine = \"hub\"\n" + toml)
	h.Serve()
	return h
}

// Serve starts the daemon and leads the proxy to it.
func (h *Hub) Serve() {
	h.T.Helper()
	h.Machine.Serve()
	h.Proxy.LeadTo(h.PageURL().Host)
}

// Kill is kill -9. The port that it frees may become another's, so the proxy forgets it.
func (h *Hub) Kill() {
	h.Proxy.LeadTo("")
	h.Daemon.Kill()
}

// URL is where machines reach the hub.
func (h *Hub) URL() string { return "http://" + h.Proxy.Addr }

// Token enrols a name.
func (h *Hub) Token(name string) string {
	h.T.Helper()
	return strings.TrimSpace(h.Run("machine", "add", name))
}

// Enrol starts a new machine that reports to the hub.
func (h *Hub) Enrol(name string) *Machine {
	h.T.Helper()
	m := NewMachine(h.T)
	m.Configure(h.Table(name))
	return m.Serve()
}

// Table enrols a name, and returns the [hub] table for its config.toml.
func (h *Hub) Table(name string) string {
	h.T.Helper()
	return fmt.Sprintf("[hub]\nurl = %q\ntoken = %q\n", h.URL(), h.Token(name))
}
