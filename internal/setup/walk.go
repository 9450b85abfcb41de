package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/project"
)

// Walk returns the target of a `beckon setup` that names none.
func Walk(targets []Target) Target {
	w := walk(targets)
	return Target{Add: w.add, Remove: w.remove}
}

type walk []Target

func (w walk) of(kinds ...Kind) []Target {
	return slices.DeleteFunc(slices.Clone(w), func(t Target) bool { return !slices.Contains(kinds, t.Kind) })
}

func (w walk) add(ctx context.Context, s *Session) error {
	installed := slices.DeleteFunc(w.of(Agent), func(t Target) bool { return !t.Installed() })
	if len(installed) == 0 {
		s.Say("No agent is on your PATH; set-up looks for %s.", names(w.of(Agent)))
	} else {
		s.Say("Found %s.", names(installed))
	}
	failed := each(ctx, s, installed, func(t Target) error { return s.Add(ctx, t) })
	s.Say("")
	if ctx.Err() != nil || s.DryRun {
		return errors.Join(failed, ctx.Err())
	}
	if s.Yes || !s.Interactive() {
		// A chat needs a person, and a daemon that starts by itself should surprise no script.
		s.Say("Next: `beckon serve` runs Beckon, and `beckon setup service` starts it at every login.")
		s.Say("To answer from your phone: `beckon setup NAME`, with one of %s.", names(w.of(Chat)))
	} else {
		tested, err := w.offer(ctx, s)
		if failed = errors.Join(failed, err); tested {
			return failed
		}
	}
	if failed != nil {
		return failed
	}
	return s.TestQuestion(ctx, "")
}

// offer proposes the service, and a chat if there is none. A chat's set-up ends with its own test.
func (w walk) offer(ctx context.Context, s *Session) (tested bool, err error) {
	for _, service := range w.of(Service) {
		if there, _ := s.WouldChange(ctx, service.Remove); there {
			continue
		}
		if ok, err := s.Confirm(ctx, "Start Beckon now, and at every login?"); err != nil {
			return false, err
		} else if !ok {
			continue
		}
		s.Yes = true // that was the confirmation
		err := s.Add(ctx, service)
		if s.Yes = false; err != nil {
			s.Say("%v", err) // the walk can do without it
		}
		s.Say("")
	}
	cfg, err := s.Config()
	if err != nil || len(cfg.Chats()) > 0 || cfg.Hub != nil {
		return false, err
	}
	chats := w.of(Chat)
	for {
		reply, err := s.Ask(ctx, "A chat to answer from ("+names(chats)+")", "none")
		if err != nil || slices.Contains([]string{"none", "no", "n"}, strings.ToLower(reply)) {
			return false, err
		}
		if i := slices.IndexFunc(chats, func(t Target) bool { return strings.EqualFold(t.Name, reply) }); i >= 0 {
			return true, s.Add(ctx, chats[i])
		}
	}
}

// remove leaves chats and the hub, whose secrets could be hard to come by again.
func (w walk) remove(ctx context.Context, s *Session) error {
	present := slices.DeleteFunc(w.of(Agent, Service), func(t Target) bool {
		there, err := s.WouldChange(ctx, t.Remove)
		return !there && err == nil
	})
	if len(present) == 0 {
		s.Say("No agent and no service is set up.")
	}
	err := each(ctx, s, present, func(t Target) error { return s.Remove(ctx, t) })
	s.Say("\nBeckon's own settings and history stay in %s.", project.ShortDir(string(s.Home)))
	return err
}

// each goes on past a target that fails or is declined.
func each(ctx context.Context, s *Session, targets []Target, step func(Target) error) error {
	var failures []error
	for _, target := range targets {
		s.Say("\n== %s", target.Name)
		switch err := step(target); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, ErrDeclined):
			s.Say("Left as it is.")
		case errors.Is(err, errNoAnswer):
			return errors.Join(append(failures, err)...)
		case err != nil:
			s.Say("Failed; see below.")
			failures = append(failures, fmt.Errorf("%s: %w", target.Name, err))
		}
	}
	return errors.Join(failures...)
}

func names(targets []Target) string {
	var list []string
	for _, target := range targets {
		list = append(list, target.Name)
	}
	return strings.Join(list, ", ")
}
