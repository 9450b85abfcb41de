package daemon

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/bot"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/question"
)

// chat returns the channel that runs a platform.
func (d *daemon) chat(ctx context.Context, _ config.Config, platform chat.Platform) (part, error) {
	return bot.New(ctx, bot.Options{Platform: platform, Gate: d.notifier.ChatGate(platform.Traits().Name), Store: d.db, Log: d.Log})
}

// retirePatience bounds how long set-up waits for a chat that is down.
const retirePatience = 20 * time.Second

// retireChats closes the open cards of the chat that the body names, or of every chat.
func (d *daemon) retireChats(ctx context.Context, _ *http.Request, body []byte) (any, error) {
	var request struct {
		Chat string `json:"chat"`
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, question.Refuse(question.Invalid, `give {"chat": NAME}, with an empty name for every chat`)
	}
	ctx, cancel := context.WithTimeout(ctx, retirePatience)
	defer cancel()
	var result struct {
		Cards int `json:"cards"`
		Left  int `json:"left"` // those that still look live
	}
	var mu sync.Mutex
	var bots errgroup.Group
	for b := range partsThatAre[*bot.Bot](d) {
		if request.Chat != "" && request.Chat != b.Name() {
			continue
		}
		bots.Go(func() error {
			closed, left, err := b.Retire(ctx)
			mu.Lock()
			defer mu.Unlock()
			result.Cards, result.Left = result.Cards+closed, result.Left+left
			return err
		})
	}
	return &result, bots.Wait()
}
