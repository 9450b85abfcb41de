// Package hub is a daemon's side of the machines that report to it: who is
// enrolled, who is connected, and how far each has published. Their questions
// are copies in the inbox.
package hub

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/beckon/beckon/internal/broadcast"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/roster"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// Store is the storage that the hub needs.
type Store interface {
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}

// Options configures a Hub.
type Options struct {
	Inbox    *inbox.Inbox
	Roster   *roster.Roster
	Presence *presence.Presence
	Store    Store
	Name     string // the hub's own machine name, which no other may take
	Log      *slog.Logger
}

// Hub is the set of enrolled machines. It is safe for concurrent use.
type Hub struct {
	opts    Options
	changed broadcast.Signal

	enrolling sync.Mutex // held through Add and Remove
	mu        sync.Mutex
	byName    map[string]*machine
	byToken   map[string]*machine // by its hash
}

const settingPrefix = "machine/"

// enrolment is what is stored of a machine.
type enrolment struct {
	TokenHash  string      `json:"token_sha256"`
	EnrolledAt time.Time   `json:"enrolled_at"`
	Cursor     wire.Cursor `json:"cursor,omitzero"`
}

// Open loads the enrolled machines.
func Open(ctx context.Context, opts Options) (*Hub, error) {
	h := &Hub{opts: opts, byName: map[string]*machine{}, byToken: map[string]*machine{}}
	stored, err := opts.Store.Settings(ctx, settingPrefix)
	if err != nil {
		return nil, fmt.Errorf("reading the enrolled machines: %w", err)
	}
	for name, value := range stored {
		var e enrolment
		if err := json.Unmarshal([]byte(value), &e); err != nil {
			return nil, fmt.Errorf("reading the enrolment of %s: %w", name, err)
		}
		h.admit(name, e).expect(restartPatience)
	}
	return h, nil
}

// Run waits for ctx to end, and then stops expecting the machines.
func (h *Hub) Run(ctx context.Context) error {
	<-ctx.Done()
	for _, m := range h.machines() {
		m.dismiss()
	}
	return nil
}

func (h *Hub) admit(name string, e enrolment) *machine {
	m := &machine{opts: &h.opts, changed: &h.changed, name: name, enrolment: e}
	m.valid, m.revoke = context.WithCancel(context.Background())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byName[name], h.byToken[e.TokenHash] = m, m
	return m
}

func (h *Hub) machine(name string) (*machine, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.byName[name]; m != nil {
		return m, nil
	}
	return nil, question.Refuse(question.NotFound, "no machine %.70q is enrolled", name)
}

func (h *Hub) machines() []*machine {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Values(h.byName), func(a, b *machine) int { return strings.Compare(a.name, b.name) })
}

// A token is 128 random bits, so a fast hash guards it as well as a slow one.
func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Identify returns the machine that a token belongs to, and a context that ends when it is removed.
func (h *Hub) Identify(token string) (who inbox.Principal, valid context.Context, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.byToken[hash(token)]; m != nil {
		return inbox.Principal{Machine: m.name, EnrolledAt: m.EnrolledAt, Remote: true, Outside: true}, m.valid, true
	}
	return inbox.Principal{}, nil, false
}

// Add enrols a machine. Only its result ever holds the token.
func (h *Hub) Add(ctx context.Context, name string) (wire.Machine, error) {
	if !validName(name) {
		return wire.Machine{}, question.Refuse(question.Invalid, "a machine's name is up to 63 bytes of letters, digits, dots, dashes and underscores, and begins with a letter or a digit")
	}
	h.enrolling.Lock()
	defer h.enrolling.Unlock()
	if sameName(name, h.opts.Name) {
		return wire.Machine{}, question.Refuse(question.Invalid, "%q is this hub's own name: choose another", name)
	}
	for _, m := range h.machines() {
		if sameName(name, m.name) {
			return wire.Machine{}, question.Refuse(question.Invalid, "%q is already enrolled: remove it first to give it a new token", m.name)
		}
	}
	token := "bkm_" + rand.Text()
	e := enrolment{TokenHash: hash(token), EnrolledAt: time.Now().UTC()}
	if err := e.save(ctx, h.opts.Store, name); err != nil {
		return wire.Machine{}, err
	}
	h.admit(name, e)
	h.changed.Fire()
	return wire.Machine{Name: name, EnrolledAt: e.EnrolledAt, Token: token}, nil
}

// sameName reports whether a person would take two names for one.
func sameName(a, b string) bool { return strings.EqualFold(norm.NFKC.String(a), norm.NFKC.String(b)) }

func validName(name string) bool {
	for i, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !strings.ContainsRune(".-_", r)) {
			return false
		}
	}
	return name != "" && len(name) < 64
}

func (e enrolment) save(ctx context.Context, store Store, name string) error {
	value, err := json.Marshal(e)
	if err == nil {
		err = store.SetSetting(ctx, settingPrefix+name, string(value))
	}
	if err != nil {
		return fmt.Errorf("storing the enrolment of %s: %w", name, err)
	}
	return nil
}

// Remove revokes a machine's token, ends its calls and settles its questions.
func (h *Hub) Remove(ctx context.Context, name string) error {
	h.enrolling.Lock()
	defer h.enrolling.Unlock()
	m, err := h.machine(name)
	if err != nil {
		return err
	}
	// The token dies first. If the rest fails, the machine is still listed and can be removed again.
	h.mu.Lock()
	maps.DeleteFunc(h.byToken, func(_ string, other *machine) bool { return other == m })
	h.mu.Unlock()
	m.revoke()
	m.dismiss()

	ctx = context.WithoutCancel(ctx)
	if err := h.opts.Inbox.Evict(ctx, name); err != nil {
		return err
	}
	h.opts.Roster.Replace(name, nil)
	if err := h.opts.Presence.SetRemote(ctx, name, presence.Remote{}); err != nil {
		return err
	}
	if err := h.opts.Store.SetSetting(ctx, settingPrefix+name, ""); err != nil {
		return fmt.Errorf("deleting the enrolment of %s: %w", name, err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.byName, name)
	h.changed.Fire()
	return nil
}

// List returns the enrolled machines, by name.
func (h *Hub) List() []wire.Machine {
	list := []wire.Machine{}
	for _, m := range h.machines() {
		list = append(list, m.describe())
	}
	return list
}

// Health counts the machines. One that is away is no fault: laptops sleep.
func (h *Hub) Health() health.Report {
	list := h.List()
	if len(list) == 0 {
		return health.Report{}
	}
	enrolled := len(list)
	connected := len(slices.DeleteFunc(list, func(m wire.Machine) bool { return !m.Connected }))
	return health.Report{Links: []health.Link{{Name: "machines", OK: true, Detail: fmt.Sprintf("%d of %d connected", connected, enrolled)}}}
}

// Changed returns a channel that is closed when a machine next comes or goes.
func (h *Hub) Changed() <-chan struct{} { return h.changed.Next() }
