package setup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/version"
	"github.com/beckon/beckon/internal/wire"
)

// daemonWait is how long a daemon may take to start, or to answer a call.
const daemonWait = 30 * time.Second

// Call makes a request of this home's daemon. If none runs, the error is [wire.ErrUnreachable].
func (s *Session) Call(ctx context.Context, method, path string, in, out any) error {
	conn, err := wire.Connect(wire.Address{Socket: s.Home.Socket()})
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, daemonWait, fmt.Errorf("the daemon has not answered in %v", daemonWait))
	defer cancel()
	return conn.Call(ctx, method, path, in, out)
}

// Status asks the daemon how it stands.
func (s *Session) Status(ctx context.Context) (status health.Status, err error) {
	err = s.Call(ctx, http.MethodGet, "/v1/status", nil, &status)
	return status, err
}

func (s *Session) reload(ctx context.Context) error {
	if err := s.Call(ctx, http.MethodPost, "/v1/reload", nil, nil); err != nil {
		return fmt.Errorf("having the daemon read its configuration again: %w", err)
	}
	return nil
}

// IsOld reports whether the daemon runs another build than this one.
func (s *Session) IsOld(status health.Status) bool {
	own := version.String()
	if status.Version != own || !strings.HasSuffix(own, "-dev") && !strings.HasSuffix(own, "+dirty") {
		return status.Version != own
	}
	// Builds from source can share a version, so their files are compared.
	binary, err := os.Stat(s.Binary)
	if running, procErr := os.Stat(fmt.Sprintf("/proc/%d/exe", status.PID)); err == nil && procErr == nil {
		return running.Size() != binary.Size()
	}
	return err == nil && binary.ModTime().After(status.StartedAt)
}

// withDaemon runs a daemon for as long as use takes, unless one is running.
func (s *Session) withDaemon(ctx context.Context, use func(temporary bool) error) error {
	if _, err := s.Status(ctx); !errors.Is(err, wire.ErrUnreachable) {
		return use(false)
	}
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	// It outlasts an interruption, so that use can still withdraw what it asked.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- s.Serve(serving, s.Home, cfg, func() { close(ready) }) }()
	select {
	case err := <-ended:
		return errors.Join(err, ctx.Err())
	case <-ready:
	}
	err = use(true)
	stop()
	return errors.Join(err, <-ended)
}

// closeCards takes the buttons off the open cards in a chat, or with "" in all, which nothing will listen to any more.
func (s *Session) closeCards(ctx context.Context, chat string) {
	cfg, err := s.Config()
	if _, noInbox := os.Stat(s.Home.Database()); s.DryRun || err != nil || noInbox != nil || len(cfg.Chats()) == 0 {
		return
	}
	var closed struct{ Cards, Left int }
	err = s.withDaemon(ctx, func(bool) error {
		return s.Call(ctx, http.MethodPost, "/v1/chats/retire", map[string]string{"chat": chat}, &closed)
	})
	switch {
	case err != nil:
		s.Say("Warning: cards in chat may still show buttons that do nothing, since closing them failed: %v.", err)
	case closed.Left > 0:
		s.Say("Warning: the chat did not let Beckon close %d of its cards, which still show buttons that do nothing.", closed.Left)
	case closed.Cards == 1:
		s.Say("Closed the card that was open in chat.")
	case closed.Cards > 1:
		s.Say("Closed the %d cards that were open in chat.", closed.Cards)
	}
}
