// Package doctor looks for what keeps Beckon from working, and says how to
// mend each thing. People paste its findings into bug reports, so they hold no
// secret, no question, and nothing of what an agent works on.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/version"
	"github.com/beckon/beckon/internal/wire"
)

// Finding is the result of one check.
type Finding = setup.Finding

func note(subject, text, fix string) Finding {
	return Finding{Level: setup.Note, Subject: subject, Text: text, Fix: fix}
}

func problem(subject, text, fix string) Finding {
	return Finding{Level: setup.Problem, Subject: subject, Text: text, Fix: fix}
}

// Examine runs every check.
func Examine(ctx context.Context, s *setup.Session, targets []setup.Target) []Finding {
	status, statusErr := s.Status(ctx)
	checks := []func() []Finding{
		func() []Finding { return daemon(s, status, statusErr) },
		func() []Finding { return configuration(s.Home, status) },
		func() []Finding { return modes(s.Home) },
		func() []Finding { return disk(s.Home) },
		func() []Finding { return links(status.Links) },
	}
	for _, target := range targets {
		switch target.Kind {
		case setup.Agent:
			checks = append(checks, func() []Finding { return agent(ctx, s, target) })
		case setup.Service:
			checks = append(checks, func() []Finding { return []Finding{service(ctx, s, target)} })
		}
	}
	checks = append(checks,
		func() []Finding { return running(status.Agents) },
		func() []Finding { return tmux(ctx) },
		func() []Finding { return desk(ctx, s) },
	)

	results := make([][]Finding, len(checks))
	var group sync.WaitGroup // some agents take seconds to say their version
	for i, check := range checks {
		group.Go(func() { results[i] = check() })
	}
	group.Wait()

	findings := slices.Concat(results...)
	if home, err := os.UserHomeDir(); err == nil {
		anonymous := strings.NewReplacer(strings.TrimSuffix(home, "/")+"/", "~/").Replace
		for i, f := range findings {
			findings[i].Text, findings[i].Fix = anonymous(f.Text), anonymous(f.Fix)
		}
	}
	return findings
}

func daemon(s *setup.Session, status health.Status, err error) []Finding {
	const start = "Run `beckon serve`, or `beckon setup service` to start it at every login."
	own := version.String()
	found := Finding{Subject: "daemon", Text: "running, " + status.Version}
	switch {
	case errors.Is(err, wire.ErrUnreachable):
		found = problem("daemon", "not running, so no question is relayed and no chat was checked", start)
		if why, _ := os.ReadFile(s.Home.LastFailure()); len(why) > 0 {
			found.Fix = "It last ended with: " + strings.TrimSpace(string(why)) + "\n" + start
		}
	case err != nil:
		found = problem("daemon", err.Error(), "Restart it, and look at its log.")
	case status.Version != own:
		found = problem("daemon", fmt.Sprintf("running %s, but this binary is %s", status.Version, own), restart)
	case s.IsOld(status):
		found = problem("daemon", fmt.Sprintf("running another build of %s than this binary", own), restart)
	}
	findings := []Finding{{Subject: "beckon", Text: fmt.Sprintf("%s on %s/%s", own, runtime.GOOS, runtime.GOARCH)}, found}
	if os.Getenv("BECKON_URL") != "" {
		findings = append(findings, note("BECKON_URL", "is set, so other commands use another daemon than this one", "Unset it, or run `beckon doctor` beside that daemon."))
	}
	return findings
}

const restart = "Restart `beckon serve`, or run `beckon setup service` if it is a service."

func links(all []health.Link) (findings []Finding) {
	for _, link := range all {
		switch {
		case link.OK:
			findings = append(findings, Finding{Subject: link.Name, Text: link.Detail, Fix: link.Fix})
		case link.Optional:
			findings = append(findings, note(link.Name, link.Detail, link.Fix))
		default:
			findings = append(findings, problem(link.Name, link.Detail, cmp.Or(link.Fix, "Beckon keeps trying. If this lasts, look at the daemon's log.")))
		}
	}
	return findings
}

// service leaves a difference in the environment alone, since each shell has a PATH of its own.
func service(ctx context.Context, s *setup.Session, target setup.Target) Finding {
	switch state, err := s.State(ctx, target); {
	case state == setup.Absent && err != nil:
		return problem(target.Name, err.Error(), "Make the file readable, then run `beckon setup service`.")
	case state == setup.Absent:
		return note(target.Name, "not installed, so Beckon does not start at login", "Run `beckon setup service`.")
	case err != nil:
		return problem(target.Name, "installed, but there is no service manager here to start it", "Run `beckon setup service --remove`, and start `beckon serve` yourself.")
	case state == setup.Moved:
		return problem(target.Name, "it starts another binary than this one, or with another BECKON_HOME", "Run `beckon setup service`. With --dry-run it shows the difference.")
	}
	found := append(target.Check(ctx, s), Finding{Text: "installed, and running"})[0]
	found.Subject = target.Name
	return found
}
