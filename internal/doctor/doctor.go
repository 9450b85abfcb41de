// Package doctor looks for what keeps Beckon from working, and says how to
// mend each thing. People paste its findings into bug reports, so they hold no
// secret, no question, and nothing of what an agent works on.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/config"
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
		func() []Finding { return daemon(status, statusErr) },
		func() []Finding { return configuration(s.Home) },
		func() []Finding { return modes(s.Home) },
		func() []Finding { return links(status.Links) },
	}
	for _, target := range targets {
		switch target.Kind {
		case setup.Agent:
			checks = append(checks, func() []Finding { return agent(ctx, s, target) })
		case setup.Service:
			checks = append(checks, func() []Finding { return service(ctx, s, target) })
		}
	}
	checks = append(checks, func() []Finding { return running(status.Agents) }, func() []Finding { return tmux(ctx) })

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

func daemon(status health.Status, err error) []Finding {
	own := version.String()
	found := Finding{Subject: "daemon", Text: "running, " + status.Version}
	switch {
	case errors.Is(err, wire.ErrUnreachable):
		found = problem("daemon", "not running, so no question is relayed and no chat was checked", "Run `beckon serve`, or `beckon setup service` to start it at every login.")
	case err != nil:
		found = problem("daemon", err.Error(), "Restart it, and look at its log.")
	case status.Version != own:
		found = problem("daemon", fmt.Sprintf("running %s, but this binary is %s", status.Version, own), "Restart `beckon serve`, or run `beckon setup service` if it is a service.")
	}
	findings := []Finding{{Subject: "beckon", Text: fmt.Sprintf("%s on %s/%s", own, runtime.GOOS, runtime.GOARCH)}, found}
	if os.Getenv("BECKON_URL") != "" {
		findings = append(findings, note("BECKON_URL", "is set, so other commands use another daemon than this one", "Unset it, or run `beckon doctor` beside that daemon."))
	}
	return findings
}

func configuration(home config.Home) []Finding {
	cfg, err := config.Load(home)
	if err != nil {
		return []Finding{problem("config", err.Error(), "Mend the file; the daemon does not start until then.")}
	}
	var findings []Finding
	for _, text := range chat.RouteProblems(cfg) {
		findings = append(findings, problem("config", text, "Mend or remove that [[route]] in "+home.Config()+", and restart the daemon."))
	}
	if findings == nil {
		findings = []Finding{{Subject: "config", Text: "valid"}}
	}
	return findings
}

func modes(home config.Home) (findings []Finding) {
	for _, path := range []string{string(home), home.Config(), home.Database(), home.Token(), home.Socket()} {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			findings = append(findings, problem("files", err.Error(), "Make "+string(home)+" yours, or set BECKON_HOME."))
		case info.Mode()&0o077 != 0:
			text := fmt.Sprintf("%s is open to other users (mode %04o)", path, info.Mode().Perm())
			findings = append(findings, problem("files", text, "Run `chmod go-rwx "+path+"`."))
		}
	}
	if findings == nil {
		findings = []Finding{{Subject: "files", Text: "closed to other users"}}
	}
	return findings
}

func links(all []health.Link) (findings []Finding) {
	for _, link := range all {
		found := Finding{Subject: link.Name, Text: link.Detail, Fix: link.Fix}
		if !link.OK {
			found.Level = setup.Problem
			if found.Fix == "" {
				found.Fix = "Beckon keeps trying. If this lasts, look at the daemon's log."
			}
		}
		findings = append(findings, found)
	}
	return findings
}

func service(ctx context.Context, s *setup.Session, target setup.Target) []Finding {
	switch installed, err := s.WouldChange(ctx, target.Remove); {
	case err != nil:
		return []Finding{problem(target.Name, err.Error(), "Make the file readable, then run `beckon setup service`.")}
	case !installed:
		return []Finding{note(target.Name, "not installed, so Beckon does not start at login", "Run `beckon setup service`.")}
	}
	return []Finding{{Subject: target.Name, Text: "installed"}}
}
