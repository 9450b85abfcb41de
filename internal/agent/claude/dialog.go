package claude

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
	"github.com/beckon/beckon/question"
)

const (
	// noticeWait outlasts the 6 s after which Claude Code sends a Notification, which has its own words for the dialog.
	noticeWait = 7 * time.Second
	// calmWait lets a hook come back after a restart, and the status catch up with a dialog's end.
	calmWait = 2 * time.Second
)

// announceDialog announces a dialog that no hook has brought: auto mode's, a
// form, or any that opened while the daemon was down. It returns how soon to
// call it again, if at all. Last names the dialog that it has already seen to.
func (s *session) announceDialog(ctx context.Context, last *string) time.Duration {
	s.mu.Lock()
	id, now, notice := s.id, s.status, s.notice
	since, due := now.since(), now.since().Add(noticeWait)
	if notice.At.Before(since) {
		notice = event{}
	} else {
		since, due = notice.At, notice.At
	}
	wait, relayed := max(time.Until(due), time.Until(s.calmSince.Add(calmWait))), s.relays(since)
	s.mu.Unlock()
	switch {
	case now.Status != waiting || relayed || id.Unattended:
		return 0
	case wait > 0:
		return wait
	}

	pending := pendingCalls(s.transcriptPath(), time.UnixMilli(now.StartedAt))
	names := []string{now.since().String()}
	for _, p := range pending {
		names = append(names, p.ID)
	}
	name := strings.Join(names, " ")
	personOpenedIt := now.WaitingFor == otherDialog && len(pending) == 0
	if name == *last || notice.Name == "" && (personOpenedIt || !connected(id.Home)) {
		return 0
	}
	*last = name

	ask, m := dialogAsk(pending, now, notice.Notice), memo{Session: id, Announced: true, At: now.since()}
	ask.Key, ask.Announce = fmt.Sprintf("dialog@%d", time.Now().UnixNano()), true
	if len(pending) == 1 {
		m.Call, m.Calls, m.Transcript = pending[0].call(outcome{}), []string{pending[0].ID}, pending[0].after
	}
	around := readBackground(s.transcriptPath())
	s.retitle(around)
	ask.Context = around.said
	s.mu.Lock()
	r := s.newRequest(ask.Key, m)
	s.mu.Unlock()
	if err := r.raise(ctx, ask, m); err != nil && question.ReasonOf(err) == "" {
		*last = "" // the inbox could not be written, and calmWait paces the next try
	}
	return 0
}

// relays reports whether a request stands for the dialog that has shown since then. The caller holds the mutex.
func (s *session) relays(since time.Time) bool {
	for _, r := range s.requests {
		if r.sentAt.IsZero() || r.sentAt.Add(calmWait).After(since) {
			return true
		}
	}
	return false
}

// supersede ends an announcement that only a slow hook's absence had called for. The caller holds the mutex.
func (s *session) supersede(asked call) {
	for _, r := range s.requests {
		if ask := r.ask.Load(); ask != nil && r.Hook.PID == 0 && r.Call.Digest == asked.Digest {
			ask.Settle(source.Ended(nowRelayed))
		}
	}
}

// dialogAsk says what is known of a dialog. Only if one call waits is it surely about that call.
func dialogAsk(pending []pendingCall, now status, notice string) question.Ask {
	text := cmp.Or(notice, "Claude Code is waiting at a dialog")
	unknown := question.Ask{Kind: question.KindApproval, Prompts: []question.Prompt{{Question: text}}}
	if len(pending) != 1 {
		return unknown
	}
	ask, err := pending[0].ask()
	if err != nil {
		return unknown
	}
	ask.Agent.Dir = pending[0].Dir
	if now.WaitingFor == otherDialog && ask.Kind == question.KindApproval { // it holds the call up, but asks something else
		ask.Prompts[0].Question = text
	}
	return ask
}

// pendingCall is a call that the model has made, and that has neither started nor been refused.
type pendingCall struct {
	payload
	after files.Lines // its transcript, from now on
}

// pendingCalls reads a session's transcript, and those of its subagents, for the calls made since a time.
func pendingCalls(transcript string, since time.Time) []pendingCall {
	if transcript == "" {
		return nil
	}
	pending := pendingIn(transcript, "", since)
	dir := subagentsDir(transcript)
	entries, _ := os.ReadDir(dir) // most sessions have none
	for _, entry := range entries {
		if subagent, ok := strings.CutSuffix(entry.Name(), ".jsonl"); ok {
			pending = append(pending, pendingIn(filepath.Join(dir, entry.Name()), subagent, since)...)
		}
	}
	return pending
}

func subagentsDir(transcript string) string {
	return filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
}

func pendingIn(path, subagent string, since time.Time) (pending []pendingCall) {
	lines, known := transcriptTail(path), outcomes{}
	readRecords(&lines, func(r record) {
		known.note(r)
		for _, b := range r.blocks() {
			if b.Type == "tool_use" && !r.Timestamp.Before(since) {
				pending = append(pending, pendingCall{payload: payload{toolUse: toolUse{ID: b.ID, Tool: b.Name, Input: b.Input}, Subagent: subagent, Dir: r.Cwd}})
			}
		}
	})
	pending = slices.DeleteFunc(pending, func(p pendingCall) bool { return known[p.ID].Ended || known[p.ID].Verdict != "" })
	for i := range pending {
		pending[i].after = lines
	}
	return pending
}
