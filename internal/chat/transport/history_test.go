package transport

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/chat"
)

type threeChats struct{ chat.Receiver }

func (threeChats) OpenChats(context.Context) ([]chat.OpenChat, error) {
	return []chat.OpenChat{{Chat: "busy"}, {Chat: "forbidden"}, {Chat: "fine"}}, nil
}

func TestCatchUpReadsAgainOnlyWhatMayYetBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faults := map[string][]error{
			"busy":      {errors.New("reset"), &chat.Failure{Class: chat.TryAgain, After: time.Minute, Err: errors.New("slow down")}},
			"forbidden": {&chat.Failure{Class: chat.Permanent, Err: errors.New("no scope")}},
		}
		var reads []string
		start := time.Now()
		CatchUp(t.Context(), threeChats{}, slog.New(slog.DiscardHandler), func(_ context.Context, open chat.OpenChat) (err error) {
			reads = append(reads, open.Chat+" "+time.Since(start).Round(time.Second).String())
			if left := faults[open.Chat]; len(left) > 0 {
				err, faults[open.Chat] = left[0], left[1:]
			}
			return err
		})
		if diff := cmp.Diff([]string{"busy 0s", "forbidden 0s", "fine 0s", "busy 1s", "busy 1m1s"}, reads); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}
