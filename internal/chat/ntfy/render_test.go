package ntfy

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/chat/chattest"
)

func testPlatform() *Platform {
	return &Platform{client: newClient(Server{Topic: "ask", ReplyTopic: "reply", Token: "hunter2"}), key: []byte("key")}
}

func TestCards(t *testing.T) {
	p := testPlatform()
	for _, s := range chattest.Samples() {
		chattest.Golden(t, s.Name, p.render(chattest.Draw(s.Question, p), "card1"))
	}
}

func TestTheLargestCardsPassAPushRelayUncut(t *testing.T) {
	p := testPlatform()
	for _, s := range chattest.Largest() {
		view := chattest.Draw(s.Question, p)
		n := p.render(view, longestKey)
		if data, _ := json.Marshal(n); len(data) > 3500 || len(n.Actions) > 3 || chattest.Bare(view) {
			t.Errorf("%s has %d bytes and %d buttons, or is left bare: %.300q", s.Name, len(data), len(n.Actions), n.Message)
		}
		if slices.ContainsFunc(n.Actions, func(a action) bool { return a.Label == "Allow" }) {
			t.Errorf("%s is cut, and can be allowed", s.Name)
		}
	}
}

func TestALongLeadUpDoesNotPushACommandOutOfSight(t *testing.T) {
	p, samples := testPlatform(), chattest.Samples()
	q := samples[slices.IndexFunc(samples, func(s chattest.Sample) bool { return s.Name == "approval" })].Question
	q.Context = strings.Repeat("I thought about it.\n", 50)
	if n := p.render(chattest.Draw(q, p), "card1"); len(n.Actions) != 3 || !strings.Contains(n.Message[:maxRunesToAllow], q.Detail) {
		t.Errorf("want the command near the top, and every button: %+v", n)
	}
}
