package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/setup"
)

// agent checks an agent's release, and its entry against the one that set-up would write now.
func agent(ctx context.Context, s *setup.Session, target setup.Target) []Finding {
	state, err := s.State(ctx, target)
	if state == setup.Absent && !target.Installed() {
		return nil
	}
	release := s.Release(ctx, target.Program)
	findings := []Finding{entry(target, release, state, err)}
	if target.Check != nil {
		findings = append(findings, target.Check(ctx, s)...)
	}
	for i, found := range findings {
		findings[i].Subject = cmp.Or(found.Subject, strings.TrimSpace(target.Name+" "+string(release)))
	}
	return findings
}

func entry(target setup.Target, release setup.Release, state setup.State, err error) Finding {
	command := "`beckon setup " + target.Name + "`"
	needed, old := target.TooOld(release)
	var obstacle string
	if target.Obstacle != nil {
		obstacle = target.Obstacle()
	}
	switch {
	case old && state != setup.Absent:
		return problem("", fmt.Sprintf("older than %s, the oldest release that works with Beckon; it may ignore all of the settings that hold Beckon's entry", needed),
			"Upgrade it, or run `beckon setup "+target.Name+" --remove`.")
	case old:
		return note("", fmt.Sprintf("not connected, and older than %s, the oldest release that works with Beckon", needed), "Upgrade it, then run "+command+".")
	case err != nil:
		return problem("", err.Error(), "Mend the file, then run "+command+".")
	case state == setup.Absent:
		return note("", "installed, but not connected by "+target.Route, "Run "+command+".")
	case state == setup.Moved:
		return problem("", "its entry is not the one that this binary and BECKON_HOME need", "Run "+command+". With --dry-run it shows the difference.")
	case obstacle != "":
		return problem("", "set up, but switched off", obstacle+".")
	case state == setup.Outdated:
		return note("", "connected, but set-up has something new to add", "Run "+command+".")
	}
	return Finding{Text: "connected by " + target.Route}
}

// running describes the agents that the daemon watches. It leaves out what they work on, so like ones are counted.
func running(agents []health.Agent) (findings []Finding) {
	var counts []int
	for _, a := range agents {
		found := Finding{Subject: strings.TrimSpace(a.Kind + " " + a.Version), Text: "reached by " + a.Route}
		if a.NotRelayed != "" {
			found.Level, found.Text = setup.Note, found.Text+"; not relayed: "+a.NotRelayed
			found.Fix = cmp.Or(a.Fix, "Answer those in its terminal.")
		}
		if i := slices.Index(findings, found); i >= 0 {
			counts[i]++
		} else {
			findings, counts = append(findings, found), append(counts, 1)
		}
	}
	for i, count := range counts {
		findings[i].Text = fmt.Sprintf("%d running; %s", count, findings[i].Text)
	}
	return findings
}

func tmux(ctx context.Context) []Finding {
	if release := setup.AskRelease(ctx, "tmux", "-V"); release != "" {
		return []Finding{{Subject: "tmux " + string(release), Text: "installed"}}
	}
	return []Finding{note("tmux", "not installed, so Beckon knows less of whether you are here, and a Codex that runs alone gets its answers only when its turn ends",
		"Install tmux, and run your agents inside it.")}
}
