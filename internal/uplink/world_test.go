package uplink_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/api"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/hub"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/uplink"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// These tests run a real hub, API and inboxes in fake time. Only the network is simulated.

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// node is a daemon that can be stopped, backed up and restored.
type node struct {
	*inboxtest.Inbox
	t      *testing.T
	launch func(context.Context) (run func())
	halt   func()
	backup []byte
	undone map[string]bool // questions whose delivery a restored backup may have forgotten
}

func (n *node) start() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(n.launch(ctx))
	n.halt = func() {
		cancel()
		running.Wait()
		synctest.Wait()
	}
	n.t.Cleanup(n.halt)
}

// restart does something to the database while the daemon is down.
func (n *node) restart(meanwhile func()) {
	n.halt()
	n.Stop()
	meanwhile()
	n.Start()
	n.start()
}

func (n *node) backUp() {
	n.restart(func() {
		var err error
		n.backup, err = os.ReadFile(n.Path)
		must(n.t, err)
	})
}

func (n *node) restore() {
	n.restart(func() { must(n.t, os.WriteFile(n.Path, n.backup, 0o600)) })
}

type hubNode struct {
	node
	serving atomic.Pointer[serving]
}

type serving struct {
	*hub.Hub
	http.Handler
	ctx context.Context
}

func newHub(t *testing.T) *hubNode {
	token, err := api.LoadToken(t.TempDir() + "/token")
	must(t, err)
	h := &hubNode{node: node{Inbox: inboxtest.New(t), t: t}}
	h.launch = func(ctx context.Context) func() {
		machines, err := hub.Open(ctx, hub.Options{Inbox: h.Inbox.Inbox, Roster: h.Roster, Presence: h.Presence, Store: h.DB, Name: "hub", Log: quiet})
		must(t, err)
		server := api.New(api.Options{Inbox: h.Inbox.Inbox, Roster: h.Roster, Presence: h.Presence, Hub: machines, Token: token, Page: http.NotFoundHandler(), Log: quiet})
		h.serving.Store(&serving{machines, server.TCP(), ctx})
		return func() { _ = machines.Run(ctx) }
	}
	h.start()
	return h
}

type machineNode struct {
	node
	name    string
	wire    *network
	kinds   config.Kinds
	private string // a directory that its routes keep out of chat
	uplink  *uplink.Uplink
}

func (h *hubNode) enrol(name string, kinds ...question.Kind) *machineNode {
	enrolled, err := h.serving.Load().Add(h.t.Context(), name)
	must(h.t, err)
	m := &machineNode{node: node{Inbox: inboxtest.New(h.t), t: h.t}, name: name, private: "/src/secret", kinds: kinds, wire: &network{hub: h, token: enrolled.Token}}
	m.wire.set(working)
	m.launch = func(ctx context.Context) func() {
		link := uplink.New(uplink.Options{
			Inbox: m.Inbox.Inbox, Roster: m.Roster, Presence: m.Presence, Hub: m.wire, Kinds: m.kinds, Log: quiet,
			NoChat: func(q question.Question) bool { return q.Agent.Dir == m.private },
		})
		m.uplink = link
		return func() { _ = link.Run(ctx) }
	}
	m.start()
	synctest.Wait()
	return m
}

// agrees checks that the hub shows each of the machine's questions as it stands, and no other as waiting.
func (h *hubNode) agrees(m *machineNode) {
	h.t.Helper()
	view := func(in *inboxtest.Inbox, holder string, keep func(inbox.Record) bool) map[string]string {
		records, err := in.Select(h.t.Context(), inbox.Query{Holder: holder})
		must(h.t, err)
		seen := map[string]string{}
		for _, r := range records {
			if keep(r) {
				seen[r.ID] = fmt.Sprintf("%s %s %v %+v", r.Question.Question, r.State, r.Can, r.Answer)
			}
		}
		return seen
	}
	owned := view(m.Inbox, "", func(inbox.Record) bool { return true })
	copied := view(h.Inbox, m.name, func(r inbox.Record) bool { return owned[r.ID] != "" || r.State.Waiting() })
	if diff := cmp.Diff(owned, copied); diff != "" {
		h.t.Fatalf("%s (-) and the hub (+) disagree:\n%s", m.name, diff)
	}
}

type condition int

const (
	working     condition = iota
	cut                   // calls fail at once
	stalled               // requests arrive only once it works again, long after their sender gave up
	repliesLost           // requests arrive, and their responses do not
	conditionsEnd
)

type spell struct {
	condition
	over chan struct{}
}

// network is a machine's way to the hub.
type network struct {
	hub   *hubNode
	token string
	spell atomic.Pointer[spell]
	edit  func(in any) any // changes a request on its way
}

func (n *network) set(c condition) {
	if old := n.spell.Swap(&spell{c, make(chan struct{})}); old != nil {
		close(old.over)
	}
}

func (n *network) Close() {}

func (n *network) Call(ctx context.Context, method, path string, in, out any) error {
	if n.edit != nil {
		in = n.edit(in)
	}
	body, _ := json.Marshal(in)
	var response *httptest.ResponseRecorder
	switch began := n.spell.Load(); began.condition {
	case cut:
		return wire.ErrUnreachable
	case stalled:
		target := n.hub.serving.Load()
		go func() {
			select {
			case <-began.over:
				n.deliver(target.ctx, target, method, path, body)
			case <-target.ctx.Done():
			}
		}()
	default:
		response = n.deliver(ctx, n.hub.serving.Load(), method, path, body)
	}
	if response == nil || n.spell.Load().condition != working {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	if response.Code == http.StatusOK && out == nil {
		return nil
	}
	if response.Code == http.StatusOK {
		return json.Unmarshal(response.Body.Bytes(), out)
	}
	var failure wire.Failure
	if err := json.Unmarshal(response.Body.Bytes(), &failure); err != nil || response.Code >= 500 {
		return errors.Join(wire.ErrInterrupted, err)
	}
	return failure.Error
}

func (n *network) deliver(ctx context.Context, to *serving, method, path string, body []byte) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	if to.ctx.Err() != nil {
		w.Code = http.StatusBadGateway
		return w
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(to.ctx, cancel)()
	r := httptest.NewRequestWithContext(ctx, method, path, bytes.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+n.token)
	to.ServeHTTP(w, r)
	return w
}
