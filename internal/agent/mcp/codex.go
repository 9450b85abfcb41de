package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
)

// firstToCancel is the oldest Codex release seen to tell a server that it has given up on a call.
const firstToCancel = "0.177.3"

// maxRecordBytes leaves room for the largest ask and its answers, which one line of a rollout holds.
const maxRecordBytes = 8 << 20

// fate is what Codex's record says of a call.
type fate int

const (
	unknown fate = iota
	taken
	abandoned
	outlived // its turn has ended: nobody waits now, but a result that was written may have arrived
)

// codexCall is a call that Codex may drop without a word, so that only its own record can tell.
type codexCall struct {
	home, thread, turn, id string
}

// unreliableCall returns nil for a call whose client says so when it stops waiting.
func (s *server) unreliableCall(req *sdk.CallToolRequest) *codexCall {
	client, meta := clientOf(req), req.Params.Meta
	if kindOf(client.Name) != "codex" {
		return nil
	}
	turn, _ := meta["x-codex-turn-metadata"].(map[string]any)
	call := &codexCall{
		home:   cmp.Or(s.Getenv("CODEX_HOME"), filepath.Join(s.Getenv("HOME"), ".codex")),
		thread: metaText(meta, "threadId"), turn: metaText(turn, "turn_id"), id: metaText(meta, "callId"),
	}
	releases := codexui.Releases()
	cancels := slices.Index(releases, codexui.NearestRelease(client.Version)) >= slices.Index(releases, firstToCancel)
	// In every release, a model can end its turn and leave a script's call running.
	if fromScript := strings.HasPrefix(call.id, "exec-"); cancels && !fromScript {
		return nil
	}
	return call
}

// watch follows the thread's rollout from its present end, and calls giveUp if
// Codex stops waiting. The channel yields the call's fate, once: unknown if
// there is no rollout to read, or ctx ends first.
func (c *codexCall) watch(ctx context.Context, watcher *files.Watcher, giveUp func()) <-chan fate {
	found := make(chan fate, 1)
	paths, _ := fs.Glob(os.DirFS(c.home), "sessions/*/*/*/rollout-*.jsonl") // the pattern is sound
	i := slices.IndexFunc(paths, func(path string) bool { return strings.HasSuffix(path, "-"+c.thread+".jsonl") })
	if i < 0 {
		found <- unknown
		return found
	}
	rollout := files.End(filepath.Join(c.home, paths[i]))
	go func() {
		outcome := c.follow(ctx, watcher, rollout)
		if outcome == abandoned || outcome == outlived {
			giveUp()
		}
		found <- outcome
	}()
	return found
}

func (c *codexCall) follow(ctx context.Context, watcher *files.Watcher, rollout files.Lines) (outcome fate) {
	written := source.NewSignal()
	stop, err := watcher.Watch(rollout.Path, written.Raise)
	defer stop()
	for err == nil {
		err = rollout.Read(maxRecordBytes, func(line []byte, _ bool) { outcome = cmp.Or(outcome, c.fateIn(line)) })
		if outcome != unknown {
			break
		}
		select {
		case <-written:
		case <-ctx.Done():
			return unknown
		}
	}
	return outcome
}

// fateIn reads one line of the rollout.
func (c *codexCall) fateIn(line []byte) fate {
	if record, _ := codexui.ParseRecord(line); record.Kind == codexui.TurnEnded && record.TurnID == c.turn {
		return outlived
	}
	var record struct {
		Payload struct {
			Type string
			Item struct{ Type, ID, Status string }
		}
	}
	if !bytes.Contains(line, []byte(c.id)) || json.Unmarshal(line, &record) != nil {
		return unknown
	}
	switch item := record.Payload.Item; {
	case record.Payload.Type != "item_completed" || item.Type != "McpToolCall" || item.ID != c.id:
		return unknown
	case item.Status == "completed":
		return taken
	case item.Status == "failed":
		return abandoned
	}
	return unknown
}
