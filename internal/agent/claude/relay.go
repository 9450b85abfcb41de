package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/wire"
)

const (
	// maxPayloadBytes is far past any ask; only a tool's output comes near it.
	maxPayloadBytes = 64 << 20
	// tellWait is how long a daemon that hangs can hold up a tool call.
	tellWait = 2 * time.Second
	// raiseWait is how long it can hold up a prompt.
	raiseWait = 15 * time.Second
	// restartWait is how long a hook that keeps Claude Code from asking in its
	// own way waits for a daemon that has gone.
	restartWait = 10 * time.Second
	maxPause    = 500 * time.Millisecond
)

// Relay is one run of the hook. It tells the daemon at socket of the payload
// on stdin and, for a permission request, waits and prints the decision. After
// an error it has printed nothing, and Claude Code goes on as without Beckon.
func Relay(ctx context.Context, socket string, stdin io.Reader, stdout *os.File) error {
	var p payload
	if err := json.NewDecoder(io.LimitReader(stdin, maxPayloadBytes)).Decode(&p); err != nil {
		return err
	}
	e, err := p.event()
	if err != nil {
		return err
	}
	if e.Session.Process, err = claudeProcess(); err != nil {
		return err
	}
	e.Session.Version = claudeVersion()
	conn, err := wire.Connect(wire.Address{Socket: socket})
	if err != nil {
		return err
	}
	defer conn.Close()
	if e.Ask == nil {
		_, err := post(ctx, conn, e, tellWait)
		return err
	}

	self, err := proc.Find(os.Getpid())
	if err != nil {
		return err
	}
	e.Hook = self.ID
	e.Ask.OnScreen = !e.Subagent && os.Getenv("CLAUDE_CODE_ENTRYPOINT") != "sdk-cli" // claude -p
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go whenClosed(int32(stdout.Fd()), cancel)
	got, err := raiseAndAwait(ctx, conn, e)
	if err != nil || len(got.Answered) == 0 {
		return err
	}
	return json.NewEncoder(stdout).Encode(p.output(got.Answered))
}

// raiseAndAwait rides out restarts of a daemon that took the first call. It
// needs no farewell: the daemon sees this process exit.
func raiseAndAwait(ctx context.Context, conn *wire.Conn, e event) (reply, error) {
	onScreen, limit := e.Ask.OnScreen, raiseWait
	var lostAt time.Time
	var pause time.Duration
	for {
		got, err := post(ctx, conn, e, limit)
		switch {
		case got.Raised:
			e, limit = event{Name: awaitAnswers, Session: e.Session, Hook: e.Hook}, 0
			lostAt = time.Now()
			continue
		case errors.Is(err, wire.ErrInterrupted):
			lostAt = time.Now()
		case !errors.Is(err, wire.ErrUnreachable) || lostAt.IsZero():
			return got, err
		}
		if e.Session.Process.Gone() || !onScreen && time.Since(lostAt) > restartWait {
			return reply{}, err
		}
		pause = min(2*pause+10*time.Millisecond, maxPause)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return reply{}, ctx.Err()
		}
	}
}

// post makes one call, within limit unless that is zero.
func post(ctx context.Context, conn *wire.Conn, e event, limit time.Duration) (got reply, err error) {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	err = conn.Call(ctx, http.MethodPost, "/v1/hooks/claude", e, &got)
	return got, err
}

// claudeProcess finds Claude Code, which is not the parent if a shell runs the hook.
func claudeProcess() (proc.ID, error) {
	named, _ := strconv.Atoi(os.Getenv("CLAUDE_PID"))
	info, err := proc.Find(cmp.Or(named, os.Getppid()))
	return info.ID, err
}

// claudeVersion reads a value such as "claude-code_2-1-358_harness".
func claudeVersion() string {
	rest, ok := strings.CutPrefix(os.Getenv("AI_AGENT"), "claude-code_")
	if !ok {
		return ""
	}
	version, _, _ := strings.Cut(rest, "_")
	return strings.ReplaceAll(version, "-", ".")
}

// whenClosed calls then once nobody reads from fd. macOS does not report
// that; there the end of Claude Code's process serves alone.
func whenClosed(fd int32, then func()) {
	fds := []unix.PollFd{{Fd: fd}}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	if fds[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0 {
		then()
	}
}
