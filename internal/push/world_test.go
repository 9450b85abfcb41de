package push_test

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/SherClockHolmes/webpush-go"
	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/push"
	"github.com/beckon/beckon/question"
)

// world is a real inbox and gate, with a pusher whose push services are in memory.
type world struct {
	*testing.T
	in      *inboxtest.Inbox
	cfg     config.Config
	token   atomic.Value
	devices *push.Devices
	pusher  *push.Pusher
	stop    func()
	phones  sync.Map // by endpoint
}

func within(t *testing.T, toml string, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, in: inboxtest.New(t)}
		w.cfg = must(config.Parse(config.Home(t.TempDir()), []byte(toml)))
		w.token.Store("first")
		w.start()
		test(w)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) start() {
	log := slog.New(slog.DiscardHandler)
	w.in.Presence.Configure(w.cfg.Notify)
	notifier := notify.New(notify.Options{Config: w.cfg, Inbox: w.in.Inbox, Presence: w.in.Presence, Store: w.in.DB, Log: log})
	w.devices = must(push.LoadDevices(w.Context(), w.in.DB, func() string { return w.token.Load().(string) }))
	w.pusher = push.New(push.Options{Devices: w.devices, Gate: notifier.DeviceGate(), Transport: w, Log: log})
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = w.pusher.Run(ctx) }) // it only ever returns nil
	w.stop = func() {
		cancel()
		running.Wait()
	}
	w.Cleanup(w.stop)
	synctest.Wait()
}

func (w *world) restart() {
	w.stop()
	w.in.Restart()
	w.start()
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) raise(kind question.Kind, dir string, p question.Prompt) string {
	agent := question.Agent{Kind: "claude", Session: rand.Text(), Dir: dir}
	id := w.in.MustRaise(question.Ask{Agent: agent, Key: "k", Source: "test", Kind: kind, OnScreen: true, Prompts: []question.Prompt{p}})[0].ID
	synctest.Wait()
	return id
}

func (w *world) ask(text string) string {
	return w.raise(question.KindQuestion, "/code/api", question.Prompt{Question: text})
}

// RoundTrip is every push service.
func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	found, ok := w.phones.Load(r.URL.String())
	if !ok {
		w.Errorf("a push went to %s", r.URL)
		return nil, io.EOF
	}
	p := found.(*phone)
	status := int(p.status.Load())
	switch status {
	case unreachable:
		return nil, io.ErrUnexpectedEOF
	case http.StatusCreated:
		p.got <- p.decrypt(must(io.ReadAll(r.Body)))
	}
	return &http.Response{StatusCode: status, Body: http.NoBody, Header: http.Header{"Location": {"http://elsewhere.test"}}, Request: r}, nil
}

const unreachable = -1

type message struct{ Title, Body, Question string }

// phone is a browser that has subscribed.
type phone struct {
	w      *world
	key    *ecdh.PrivateKey
	auth   []byte
	status atomic.Int32 // of its push service
	got    chan message
}

func (w *world) newPhone() (*phone, push.Subscription) {
	p := &phone{w: w, key: must(ecdh.P256().GenerateKey(rand.Reader)), auth: []byte(rand.Text()[:16]), got: make(chan message, 100)}
	p.status.Store(http.StatusCreated)
	encode := base64.RawURLEncoding.EncodeToString
	s := webpush.Subscription{Endpoint: "https://push.test/secret-" + rand.Text(), Keys: webpush.Keys{Auth: encode(p.auth), P256dh: encode(p.key.PublicKey().Bytes())}}
	w.phones.Store(s.Endpoint, p)
	return p, push.Subscription{Subscription: s, Name: "Safari, iPhone"}
}

func (w *world) subscribe(language string) *phone {
	p, s := w.newPhone()
	s.Language = language
	must(w.devices.PublicKey(w.Context()))
	must(w.devices.Add(w.Context(), s))
	synctest.Wait()
	return p
}

// decrypt reads a push as RFC 8291 has it.
func (p *phone) decrypt(body []byte) (m message) {
	salt, sender, sealed := body[:16], body[21:86], body[86:]
	shared := must(p.key.ECDH(must(ecdh.P256().NewPublicKey(sender))))
	secret := must(hkdf.Key(sha256.New, shared, p.auth, "WebPush: info\x00"+string(p.key.PublicKey().Bytes())+string(sender), 32))
	derive := func(what string, length int) []byte {
		return must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: "+what+"\x00", length))
	}
	padded := must(must(cipher.NewGCM(must(aes.NewCipher(derive("aes128gcm", 16))))).Open(nil, derive("nonce", 12), sealed, nil))
	text, _, _ := strings.Cut(string(padded), "\x02")
	if err := json.Unmarshal([]byte(text), &m); err != nil {
		p.w.Error(err)
	}
	return m
}

// expect checks the bodies of the pushes since the last call, and returns the pushes.
func (p *phone) expect(bodies ...string) (messages []message) {
	p.w.Helper()
	synctest.Wait()
	var got []string
	for len(p.got) > 0 {
		messages = append(messages, <-p.got)
		got = append(got, messages[len(messages)-1].Body)
	}
	if diff := cmp.Diff(bodies, got); diff != "" {
		p.w.Fatalf("the pushes (-want +got):\n%s", diff)
	}
	return messages
}
