package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/beckon/beckon/internal/config"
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
	// A chat needs a person, and a daemon that starts by itself should surprise no script.
	guided := s.Interactive() && !s.Yes && !s.DryRun
	if guided {
		s.Say("Beckon tells you when a coding agent stops to wait for you, and carries your answer back.")
		s.Say("Set-up asks before each change, and `beckon setup --remove` undoes it.")
		s.Say("")
	}
	s.walking = true
	failed := w.connectAgents(ctx, s)
	agentsChanged := s.changed
	if ctx.Err() != nil || s.DryRun || errors.Is(failed, errNoAnswer) {
		return errors.Join(failed, ctx.Err())
	}
	var tested bool
	if guided {
		err := w.offerService(ctx, s)
		if err == nil {
			tested, err = w.offerChat(ctx, s)
		}
		failed = errors.Join(failed, err)
	}
	if failed == nil && !tested {
		failed = w.test(ctx, s, guided)
	}
	if ctx.Err() == nil || failed == nil { // Ctrl-C may only have skipped the test
		w.sumUp(context.WithoutCancel(ctx), s, agentsChanged)
	}
	return failed
}

func (w walk) connectAgents(ctx context.Context, s *Session) error {
	installed := slices.DeleteFunc(w.of(Agent), func(t Target) bool { return !t.Installed() })
	if len(installed) == 0 {
		s.Say("No agent is on your PATH; set-up looks for %s.", names(w.of(Agent)))
		return nil
	}
	s.Say("Found %s.", names(installed))
	for _, target := range installed {
		if len(target.Oldest) > 0 {
			go s.Release(ctx, target.Program) // each can take seconds, which pass while the person reads
		}
	}
	return each(ctx, s, installed, func(t Target) error { return s.Add(ctx, t) })
}

// offerService also mends a service that is there, but does not run this binary.
func (w walk) offerService(ctx context.Context, s *Session) error {
	for _, service := range w.of(Service) {
		s.heading(service.title())
		state, _ := s.State(ctx, service) // Add says why it cannot
		if status, err := s.Status(ctx); err == nil && state != Absent && state != Moved && !s.IsOld(status) {
			s.Say("Beckon is running, and starts at every login.")
			continue
		}
		switch err := s.Add(ctx, service); {
		case ctx.Err() != nil || errors.Is(err, errNoAnswer):
			return err
		case errors.Is(err, ErrDeclined):
			s.Say("Left as it is.")
		case err != nil:
			s.Say("Skipped: %v", err) // the walk can do without it
		}
	}
	return nil
}

// offerChat proposes a chat if there is none. A chat's set-up ends with its own test.
func (w walk) offerChat(ctx context.Context, s *Session) (tested bool, err error) {
	cfg, err := s.Config()
	if err != nil || len(configured(cfg)) > 0 {
		return false, err
	}
	chats := w.of(Chat)
	s.heading("Your phone")
	s.Say("Connect a chat, and you can answer from anywhere. Without one, you answer on this machine.")
	for i, chat := range chats {
		s.Say("  %d. %-9s %s", i+1, chat.Name, chat.Short)
	}
	for {
		reply, err := s.Ask(ctx, "A chat to answer from", "none")
		reply = strings.ToLower(strings.TrimRight(width.Fold.String(reply), ".)"))
		if err != nil || slices.Contains([]string{"none", "no", "n"}, reply) {
			return false, err
		}
		for i, chat := range chats {
			if reply == chat.Name || reply == strconv.Itoa(i+1) {
				s.heading(chat.title())
				return true, s.Add(ctx, chat)
			}
		}
		s.Say("Type its number or its name, or press Enter for none.")
	}
}

// configured returns the chats that the configuration has, and the hub.
func configured(cfg config.Config) (names []string) {
	names = slices.Sorted(maps.Keys(cfg.Chats()))
	if cfg.Hub != nil {
		names = append(names, "hub")
	}
	return names
}

func (w walk) test(ctx context.Context, s *Session, guided bool) error {
	if !s.Test {
		return nil
	}
	cfg, err := s.Config()
	if err != nil {
		return err
	}
	s.heading("Test")
	if guided && !s.changed { // a working install is not made to wait for an answer
		if ok, err := s.Confirm(ctx, "Nothing was changed. Send a test question all the same?"); err != nil || !ok {
			return err
		}
	}
	var places []string
	for _, chat := range w.of(Chat) {
		if cfg.Chats()[chat.Name] != nil {
			places = append(places, chat.title())
		}
	}
	return s.TestQuestion(ctx, strings.Join(places, " or "))
}

// sumUp names what is left to do, and nothing that is done.
func (w walk) sumUp(ctx context.Context, s *Session, agentsChanged bool) {
	var todo []string
	hasService := slices.ContainsFunc(w.of(Service), func(t Target) bool {
		there, _ := s.WouldChange(ctx, t.Remove)
		return there
	})
	status, err := s.Status(ctx)
	switch {
	case err != nil && hasService:
		todo = append(todo, "Beckon is not running, so nothing is relayed. Start it with `beckon setup service`, or by hand with `beckon serve`.")
	case err != nil:
		todo = append(todo, "Start Beckon with `beckon serve`, or at every login with `beckon setup service`. Until then nothing is relayed.")
	case s.IsOld(status) && hasService:
		todo = append(todo, "The Beckon that is running is not this one: `beckon setup service` restarts it.")
	case s.IsOld(status):
		todo = append(todo, fmt.Sprintf("The Beckon that is running is not this one: end it (process %d), and run `beckon serve` again.", status.PID))
	}
	for _, link := range status.Links {
		if !link.OK && !link.Optional && link.Fix != "" {
			todo = append(todo, fmt.Sprintf("%s: %s. %s", link.Name, link.Detail, link.Fix))
		}
	}
	if agentsChanged {
		todo = append(todo, "Restart the agents that are running now, so that they read their new settings.")
	}
	if cfg, err := s.Config(); err == nil && len(configured(cfg)) == 0 {
		todo = append(todo, "To answer from your phone, run `beckon setup NAME` with one of "+names(w.of(Chat))+".")
	}
	if len(todo) == 0 {
		s.Say("\nBeckon is running, and there is nothing left to set up.")
	} else {
		s.heading("Next")
	}
	for _, line := range todo {
		s.Say("* %s", line)
	}
	s.Say("`beckon open` shows the inbox, and `beckon doctor` checks all of this.")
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
	kept := false
	err := each(ctx, s, present, func(t Target) error {
		err := s.Remove(ctx, t)
		kept = kept || errors.Is(err, ErrDeclined)
		return err
	})
	if ctx.Err() != nil || errors.Is(err, errNoAnswer) {
		return err
	}
	s.Say("")
	if !kept {
		s.closeCards(ctx, "")
	}
	s.sayWhatRemains(ctx, kept)
	return err
}

func (s *Session) sayWhatRemains(ctx context.Context, kept bool) {
	if status, err := s.Status(ctx); err == nil && !s.DryRun && !kept {
		s.Say("The `beckon serve` that you started is still running. End it with Ctrl-C there, or with `kill %d`.", status.PID)
	}
	s.Say("Beckon's own settings and history stay in %s.", project.ShortDir(string(s.Home)))
	cfg, _ := s.Config() // of a file that cannot be read there is nothing more to say
	for _, name := range configured(cfg) {
		s.Say("So do the tokens for %s, which still work. `beckon setup %[1]s --remove` takes them out.", name)
	}
}

func (s *Session) heading(title string) { s.Say("\n== %s", title) }

// each goes on past a target that fails or is declined.
func each(ctx context.Context, s *Session, targets []Target, step func(Target) error) error {
	var failures []error
	for _, target := range targets {
		s.heading(target.title())
		switch err := step(target); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, ErrDeclined):
			s.Say("Left as it is.")
		case errors.Is(err, errNoAnswer):
			return errors.Join(append(failures, err)...)
		case err != nil:
			s.Say("Not done: %v", err)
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
