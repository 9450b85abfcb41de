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

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/jsonlimit"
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
	// maxPause is the longest between two tries at a daemon that has gone, and idlePause at one that was never there.
	maxPause  = 500 * time.Millisecond
	idlePause = 3 * time.Second
)

// Relay is one run of the hook. It tells the daemon at socket of the payload on
// stdin. For a permission request it then waits and prints the decision, and for
// a turn that the mod offers, the next prompt. After an error it has printed
// nothing, and Claude Code goes on as without Beckon.
func Relay(ctx context.Context, socket string, stdin io.Reader, stdout *os.File) error {
	began := time.Now()
	p, err := readPayload(stdin)
	if err != nil {
		return err
	}
	e, err := p.event()
	if err != nil {
		return err
	}
	e.At = began
	if err := e.Session.complete(p.Mod != nil); err != nil {
		return err
	}
	conn, err := wire.Connect(wire.Address{Socket: socket})
	if err != nil {
		return err
	}
	defer conn.Close()
	switch e.Name {
	case permissionRequest:
		e.Ask.OnScreen = !e.Subagent && !e.Session.Unattended
	case offerTurn, offerEnded:
	default:
		_, err := post(ctx, conn, e, tellWait)
		return err
	}

	self, err := proc.Find(os.Getpid())
	if err != nil {
		return err
	}
	e.Hook = self.ID
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go whenClosed(int32(stdout.Fd()), cancel)
	got, err := raiseAndAwait(ctx, conn, e)
	switch {
	case err != nil:
	case len(got.Answered) > 0:
		err = json.NewEncoder(stdout).Encode(p.output(got.Answered))
	case e.Name == offerTurn: // the mod takes silence for a failure, and would offer the turn again
		_, err = io.WriteString(stdout, "{}\n")
	}
	return err
}

func readPayload(stdin io.Reader) (p payload, err error) {
	var data json.RawMessage
	if err = json.NewDecoder(io.LimitReader(stdin, maxPayloadBytes)).Decode(&data); err == nil {
		err = jsonlimit.Unmarshal(data, &p, "tool_input", "tool_response")
	}
	return p, err
}

// raiseAndAwait rides out restarts of a daemon that took the first call. The mod
// holds nothing up, so its calls also wait for a daemon that is not there yet.
// It needs no farewell: the daemon sees this process exit.
func raiseAndAwait(ctx context.Context, conn *wire.Conn, e event) (reply, error) {
	patient, limit := e.Ask != nil && e.Ask.OnScreen, raiseWait
	var lostAt time.Time
	pauses := backoff.Pauses{First: 10 * time.Millisecond, Longest: maxPause}
	if e.Name != permissionRequest {
		lostAt, pauses.Longest = time.Now(), idlePause
	}
	for {
		got, err := post(ctx, conn, e, limit)
		switch {
		case got.Raised:
			e, limit = event{Name: awaitAnswers, Session: e.Session, Hook: e.Hook, Offer: e.Offer}, 0
			lostAt, pauses = time.Now(), backoff.Pauses{First: pauses.First, Longest: maxPause}
			continue
		case errors.Is(err, wire.ErrInterrupted):
			lostAt = time.Now()
		case !errors.Is(err, wire.ErrUnreachable) || lostAt.IsZero():
			return got, err
		}
		if e.Session.Process.Gone() || !patient && time.Since(lostAt) > restartWait || !pauses.Wait(ctx) {
			return reply{}, err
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

// complete adds what only the hook's environment knows. Claude Code is not the
// parent if a shell runs the hook; the mod's child may inherit another's CLAUDE_PID.
func (id *identity) complete(fromMod bool) error {
	pid := os.Getppid()
	if named, err := strconv.Atoi(os.Getenv("CLAUDE_PID")); err == nil && !fromMod {
		pid = named
	}
	info, err := proc.Find(pid)
	id.Process, id.Version, id.Home = info.ID, claudeVersion(), Home()
	if !fromMod {
		attended := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED")
		id.Unattended = attended == "0" || attended == "" && startedByProgram(os.Getenv("CLAUDE_CODE_ENTRYPOINT"))
		id.Project = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), id.Dir)
	}
	return err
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
