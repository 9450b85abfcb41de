package claude

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
)

// session is what Beckon knows of one running conversation, beyond what it knows of any agent's.
type session struct {
	*source.Session
	opts  *Options
	woken source.Signal

	mu         sync.Mutex // never held over I/O
	id         identity
	transcript string // the main agent's
	calls      calls
	requests   map[string]*request // by their asks' keys
	status     status              // from its file; failing that, from hook events
	notice     event               // the last Notification
	stop       *event              // a Stop that no mod will offer, until it is raised
	offering   proc.ID             // the hook that waits for the reply to a turn
	modless    bool                // its last turn ended with no mod to offer it
	calmSince  time.Time           // when a request last ended, or this daemon met the session
}

func (s *session) identity() identity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

func (s *session) currentStatus() status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

func (s *session) isOffering() bool {
	s.mu.Lock()
	hook := s.offering
	s.mu.Unlock()
	return !hook.Gone()
}

func (s *session) lacksMod() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.modless && !s.id.Unattended
}

// learn adds what an event or a stored record says of the session.
func (s *session) learn(id identity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.id
	if id.Home != "" && id.Home != old.Home {
		s.woken.Raise()
	}
	s.id = identity{
		sessionKey: id.sessionKey, Dir: cmp.Or(id.Dir, old.Dir), Title: cmp.Or(id.Title, old.Title), Version: cmp.Or(id.Version, old.Version),
		Home: cmp.Or(id.Home, old.Home), Project: cmp.Or(id.Project, old.Project), Unattended: id.Unattended || old.Unattended && id.Project == "",
	}
}

// observe takes in an event that no hook waits on.
func (s *session) observe(e event) {
	fromNow := files.End(e.Transcript)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !e.Subagent {
		s.transcript = e.Transcript
	}
	state := busy
	switch e.Name {
	case preToolUse:
		s.calls.begin(e, fromNow)
	case postToolUse, postToolBatch:
		for _, c := range e.Calls {
			s.callEnded(e, c)
		}
	case notification:
		state, s.notice = waiting, e
	case stop, stopFailure:
		state, s.stop, s.modless = idle, &e, true
	default:
		return
	}
	if s.status.PID == 0 && !e.Subagent && state != s.status.Status {
		s.status = status{Status: state, StatusUpdatedAt: e.At.UnixMilli()}
		s.woken.Raise()
	} else if state != busy {
		s.woken.Raise()
	}
}

// follow keeps the list of agents true, and announces the stops that no hook waits on, until the session ends.
func (s *Source) follow(ctx context.Context, in *session) {
	var watched, announced string
	var last, published status
	stopWatching := func() {}
	defer func() { stopWatching() }()
	for {
		id := in.identity()
		if path := statusPath(id.Home, id.Process.PID); id.Home != "" && path != watched {
			stopWatching()
			var err error
			if stopWatching, err = s.opts.Source.Files.Watch(path, in.woken.Raise); err != nil {
				s.opts.Source.Log.Warn("the state of a Claude Code may be out of date", "error", err)
			}
			watched = path
		}
		now := in.refreshStatus()
		if now.PromptedAt != last.PromptedAt {
			s.opts.Source.Typed(time.UnixMilli(now.PromptedAt))
		}
		// A command such as /compact makes Claude Code busy too. The mod knows whether its turn is over.
		if last = now; (now.Status != published.Status || now.StatusUpdatedAt != published.StatusUpdatedAt) && !in.isOffering() {
			published = now
			in.publish(now)
		}

		wait := s.announceStop(ctx, in)
		if wait == 0 {
			wait = in.announceDialog(ctx, &announced)
		}
		var again <-chan time.Time
		if wait > 0 {
			again = time.After(wait)
		}
		select {
		case <-in.woken:
		case <-again:
		case <-in.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// refreshStatus reads the status file, wakes the announcements that hang on it, and returns the latest that is known.
func (s *session) refreshStatus() status {
	id := s.identity()
	read := readStatus(statusPath(id.Home, id.Process.PID))
	s.mu.Lock()
	defer s.mu.Unlock()
	if read.SessionID == id.ID && read.Status != "" {
		s.status = read
	}
	for _, r := range s.requests {
		if r.Announced {
			r.wake()
		}
	}
	return s.status
}

// publish passes a change of status on to the list of agents.
func (s *session) publish(now status) {
	switch {
	case now.working():
		s.Working(now.since())
	case now.Status != waiting:
		s.Stopped(now.since(), false)
	}
	if s.identity().Title == "" {
		s.retitle(readBackground(s.transcriptPath()))
	}
}

func (s *session) retitle(around background) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id.Title = cmp.Or(around.named, around.title, s.id.Title)
	select {
	case <-s.Done(): // joining would revive it
	default:
		s.opts.Source.Join(s.id.agent())
	}
}

func (s *session) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Leave()
}

// transcriptPath looks for the transcript of a session that no hook has told of yet.
func (s *session) transcriptPath() string {
	s.mu.Lock()
	known, id := s.transcript, s.id
	s.mu.Unlock()
	if known != "" || id.Home == "" {
		return known
	}
	projects, _ := os.ReadDir(filepath.Join(id.Home, "projects")) // none is none
	for _, project := range projects {
		path := filepath.Join(id.Home, "projects", project.Name(), id.ID+".jsonl")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
