package transport

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/chat"
)

// hearing is a receiver that notes each message as "id:text".
type hearing struct {
	chat.Receiver
	heard []string
	err   error
}

func (h *hearing) Message(_ context.Context, m chat.Message) error {
	if h.err == nil {
		h.heard = append(h.heard, m.Ref.ID+":"+m.Text)
	}
	return h.err
}

func TestPastes(t *testing.T) {
	type piece struct {
		id           int
		text         string
		second       int
		user, quotes string
	}
	const full, long = "0123456789", "01234" // the limit is 10
	for name, c := range map[string]struct {
		pieces []piece
		want   []string
		took   time.Duration
	}{
		"a short message waits for nothing": {[]piece{{id: 1, text: "a"}, {id: 2, text: "b"}}, []string{"1:a", "2:b"}, 0},
		"a long one waits briefly":          {[]piece{{id: 1, text: long}}, []string{"1:" + long}, waitAfterLongPiece},
		"a full one waits longer":           {[]piece{{id: 1, text: full}}, []string{"1:" + full}, waitAfterFullPiece},
		"cut at the limit":                  {[]piece{{id: 1, text: full, quotes: "7"}, {id: 2, text: "a", second: 9}}, []string{"1:" + full + "a"}, 0},
		"cut at a space, twice":             {[]piece{{id: 1, text: long}, {id: 2, text: long}, {id: 3, text: "a"}}, []string{"1:" + long + "\n" + long + "\na"}, 0},
		"pieces that come again":            {[]piece{{id: 1, text: full}, {id: 1, text: full}, {id: 2, text: "a"}, {id: 2, text: "a"}}, []string{"1:" + full + "a"}, 0},
		"somebody else in between":          {[]piece{{id: 1, text: full}, {id: 2, text: "b", user: "bob"}, {id: 3, text: "a"}}, []string{"2:b", "1:" + full + "a"}, 0},
		"an older message in between":       {[]piece{{id: 2, text: full, second: 5}, {id: 1, text: "b"}, {id: 3, text: "a", second: 5}}, []string{"1:b", "2:" + full + "a"}, 0},
		"a reply to another card":           {[]piece{{id: 1, text: full, quotes: "7"}, {id: 2, text: "a", quotes: "8"}}, []string{"1:" + full, "2:a"}, 0},
		"a later message in a backlog":      {[]piece{{id: 1, text: long}, {id: 2, text: "a", second: 4}}, []string{"1:" + long, "2:a"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				receiver, start := new(hearing), time.Now()
				pastes := Pastes{Receiver: receiver, Limit: len(full)}
				for _, p := range c.pieces {
					m := chat.Message{Ref: chat.Ref{ID: fmt.Sprint(p.id)}, User: p.user, Text: p.text, Quotes: p.quotes, At: time.Unix(int64(p.second), 0)}
					if err := pastes.Add(t.Context(), m, len(p.text)); err != nil {
						t.Fatal(err)
					}
				}
				if err := pastes.Drain(t.Context()); err != nil || time.Since(start) != c.took {
					t.Errorf("it ended with %v after %v, want %v", err, time.Since(start), c.took)
				}
				if diff := cmp.Diff(c.want, receiver.heard); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestAPasteThatCannotBeStoredIsKeptWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := &hearing{err: errors.New("disk full")}
		pastes := Pastes{Receiver: receiver, Limit: 4}
		err := pastes.Add(t.Context(), chat.Message{Ref: chat.Ref{ID: "1"}, Text: "abcd"}, 4)
		if err = errors.Join(err, pastes.Add(t.Context(), chat.Message{Ref: chat.Ref{ID: "2"}, Text: "e"}, 1)); !errors.Is(err, receiver.err) {
			t.Errorf("got %v, want the receiver's error", err)
		}
		receiver.err = nil
		if err := pastes.Drain(t.Context()); err != nil || !cmp.Equal(receiver.heard, []string{"1:abcde"}) {
			t.Errorf("got %q, %v", receiver.heard, err)
		}
	})
}
