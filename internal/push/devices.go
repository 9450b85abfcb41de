package push

import (
	"context"
	"crypto/ecdh"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/SherClockHolmes/webpush-go"

	"github.com/beckon/beckon/internal/broadcast"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

const (
	maxDevices       = 20
	maxEndpointBytes = 4 << 10
	maxNameBytes     = 100

	settingPrefix = "push/"
	keysSetting   = "keys"
	deviceSetting = "device/"
)

// Store is the storage that subscriptions need. An empty value deletes its key.
type Store interface {
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}

// Subscription is a browser's request for pushes.
type Subscription struct {
	webpush.Subscription
	Name     string `json:"name"`     // such as "Safari on iPhone"
	Language string `json:"language"` // the page's, such as "zh-Hans"
}

// Device is a subscription as people see it. Its address and its keys stay in the daemon.
type Device struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Service string    `json:"service"` // the push service's host
	Since   time.Time `json:"since"`
	Problem string    `json:"problem,omitempty"` // why its last push failed
}

// device is what is stored of a subscription.
type device struct {
	Subscription
	Since time.Time `json:"since"`
	Token string    `json:"token_sha256"`   // the token that it was made with, and lasts as long as
	Told  []string  `json:"told,omitempty"` // the ids of the waiting questions that it has had a push about

	problem string
}

// keyPair identifies this daemon to push services. Every subscription is tied to it.
type keyPair struct {
	Public  string `json:"public"`
	Private string `json:"private"`
}

// Devices is the set of browsers that get pushes. It is safe for concurrent use.
type Devices struct {
	store Store
	token func() string

	mu      sync.Mutex
	keys    keyPair
	byID    map[string]*device
	changed broadcast.Signal
}

// LoadDevices reads the stored subscriptions. token returns the fingerprint of the page's present token.
func LoadDevices(ctx context.Context, store Store, token func() string) (*Devices, error) {
	stored, err := store.Settings(ctx, settingPrefix)
	if err != nil {
		return nil, fmt.Errorf("reading the push subscriptions: %w", err)
	}
	ds := &Devices{store: store, token: token, byID: map[string]*device{}}
	// What cannot be read must not stop the daemon: a browser can subscribe again.
	_ = json.Unmarshal([]byte(stored[keysSetting]), &ds.keys)
	for key, value := range stored {
		var d device
		if id, ok := strings.CutPrefix(key, deviceSetting); ok && json.Unmarshal([]byte(value), &d) == nil {
			ds.byID[id] = &d
		}
	}
	return ds, nil
}

// PublicKey returns the key that a browser subscribes with. The first call makes it.
func (ds *Devices) PublicKey(ctx context.Context) (string, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.keys.Public != "" {
		return ds.keys.Public, nil
	}
	private, public, err := webpush.GenerateVAPIDKeys()
	if err != nil {
		return "", fmt.Errorf("making the keys for pushes: %w", err)
	}
	keys := keyPair{Public: public, Private: private}
	if err := ds.save(ctx, keysSetting, keys); err != nil {
		return "", err
	}
	ds.keys = keys
	return public, nil
}

// Add stores a subscription, in place of any with the same address.
func (ds *Devices) Add(ctx context.Context, s Subscription) (Device, error) {
	if err := s.check(); err != nil {
		return Device{}, err
	}
	ds.mu.Lock()
	defer ds.mu.Unlock()
	sum := sha256.Sum256([]byte(s.Endpoint))
	id := hex.EncodeToString(sum[:8])
	if err := ds.dropSignedOut(ctx); err != nil {
		return Device{}, err
	}
	if ds.byID[id] == nil && len(ds.byID) >= maxDevices {
		return Device{}, question.Refuse(question.OverLimit, "%d devices already get pushes, which is the limit: remove one first", maxDevices)
	}
	d := &device{Subscription: s, Since: time.Now().UTC(), Token: ds.token()}
	if err := ds.save(ctx, deviceSetting+id, d); err != nil {
		return Device{}, err
	}
	ds.byID[id] = d
	ds.changed.Fire()
	return d.describe(id), nil
}

// Remove ends a subscription. One that has already ended is no error.
func (ds *Devices) Remove(ctx context.Context, id string) error {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	return ds.remove(ctx, id)
}

func (ds *Devices) remove(ctx context.Context, id string) error {
	if ds.byID[id] == nil {
		return nil
	}
	if err := ds.store.SetSetting(ctx, settingPrefix+deviceSetting+id, ""); err != nil {
		return fmt.Errorf("deleting a push subscription: %w", err)
	}
	delete(ds.byID, id)
	ds.changed.Fire()
	return nil
}

// dropSignedOut ends the subscriptions that were made with a token since replaced.
func (ds *Devices) dropSignedOut(ctx context.Context) error {
	for id, d := range ds.byID {
		if d.Token != ds.token() {
			if err := ds.remove(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// List returns the devices that are signed in, oldest first.
func (ds *Devices) List() []Device {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	list := []Device{}
	for id, d := range ds.byID {
		if d.Token == ds.token() {
			list = append(list, d.describe(id))
		}
	}
	slices.SortFunc(list, func(a, b Device) int { return a.Since.Compare(b.Since) })
	return list
}

// ids returns those of the stored devices, and a channel that is closed when one comes or goes.
func (ds *Devices) ids() ([]string, <-chan struct{}) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	return slices.Collect(maps.Keys(ds.byID)), ds.changed.Next()
}

// recipient returns a device, if it is still signed in, and the keys to push to it with.
func (ds *Devices) recipient(ctx context.Context, id string) (d device, keys keyPair, found bool) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	_ = ds.dropSignedOut(ctx) // one that cannot be deleted gets no push either
	if held := ds.byID[id]; held != nil && held.Token == ds.token() {
		return *held, ds.keys, true
	}
	return d, keys, false
}

// setTold stores which questions a device has had a push about, so that a restart repeats none.
func (ds *Devices) setTold(ctx context.Context, id string, questions []string) error {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d := ds.byID[id]
	if d == nil {
		return nil
	}
	d.Told = questions
	return ds.save(ctx, deviceSetting+id, d)
}

func (ds *Devices) setProblem(id, problem string) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if d := ds.byID[id]; d != nil {
		d.problem = problem
	}
}

func (ds *Devices) save(ctx context.Context, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = ds.store.SetSetting(ctx, settingPrefix+key, string(encoded))
	}
	if err != nil {
		return fmt.Errorf("storing a push subscription: %w", err)
	}
	return nil
}

func (d device) describe(id string) Device {
	described := Device{ID: id, Name: plain.Line(d.Name), Since: d.Since, Problem: d.problem}
	if address, err := url.Parse(d.Endpoint); err == nil {
		described.Service = address.Hostname()
	}
	return described
}

func (s Subscription) check() error {
	address, err := url.Parse(s.Endpoint)
	switch {
	case len(s.Endpoint) > maxEndpointBytes || len(s.Name) > maxNameBytes || len(s.Language) > maxNameBytes:
		return question.Refuse(question.OverLimit, "a subscription's endpoint is limited to 4 KiB, and its name and language to 100 bytes")
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && !isLoopback(address):
		return question.Refuse(question.Invalid, "a subscription's endpoint must be an https address")
	case len(decodeKey(s.Keys.Auth)) != 16:
		return question.Refuse(question.Invalid, "a subscription's keys.auth must be 16 bytes in base64url")
	}
	if _, err := ecdh.P256().NewPublicKey(decodeKey(s.Keys.P256dh)); err != nil {
		return question.Refuse(question.Invalid, "a subscription's keys.p256dh must be a P-256 public key in base64url")
	}
	return nil
}

// isLoopback admits a push service on this machine, as tests have.
func isLoopback(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Scheme == "http" && err == nil && ip.IsLoopback()
}

func decodeKey(key string) []byte {
	decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(key, "="))
	if err != nil {
		return nil
	}
	return decoded
}
