package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/setup"
)

// agent checks an agent's release, and its entry against the one that set-up would write now.
func agent(ctx context.Context, s *setup.Session, target setup.Target) []Finding {
	connected, err := s.WouldChange(ctx, target.Remove)
	if !connected && !target.Installed() {
		return nil
	}
	var stale bool
	if err == nil {
		stale, err = s.WouldChange(ctx, target.Add)
	}
	var obstacle string
	if target.Obstacle != nil {
		obstacle = target.Obstacle()
	}

	release := releaseOf(ctx, target.Program, "--version")
	found := Finding{Subject: strings.TrimSpace(target.Name + " " + release), Fix: "Run `beckon setup " + target.Name + "`."}
	switch {
	case err != nil:
		found.Level, found.Text, found.Fix = Problem, err.Error(), "Mend the file, then run `beckon setup "+target.Name+"`."
	case !connected:
		found.Level, found.Text = Note, "installed, but not connected by "+target.Route
	case stale:
		found.Level, found.Text = Problem, "its entry is not the one that this binary and BECKON_HOME need"
		found.Fix += " With --dry-run it shows the difference."
	case obstacle != "":
		found.Level, found.Text, found.Fix = Problem, "set up, but switched off", obstacle+"."
	default:
		found.Text, found.Fix = "connected by "+target.Route, ""
	}
	findings := []Finding{found}
	if _, verified := codexui.ProfileFor(release); target.Name == "codex" && release != "" && !verified {
		findings = append(findings, Finding{Note, found.Subject, "an unverified release: its questions are relayed, but Beckon never types in its terminal", "Upgrade Beckon."})
	}
	return findings
}

const sharedServer = "Answer those in its terminal, or run Codex 0.157 or later without --no-daemon, -c or -p, so that it joins the shared app-server."

// running describes the agents that the daemon watches. It leaves out what they work on, so like ones are counted.
func running(agents []health.Agent) (findings []Finding) {
	var counts []int
	for _, a := range agents {
		found := Finding{Subject: strings.TrimSpace(a.Kind + " " + a.Version), Text: "route: " + a.Route}
		if a.NotRelayed != "" {
			found.Level, found.Text = Note, found.Text+"; not relayed: "+a.NotRelayed
			found.Fix = sharedServer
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
	if release := releaseOf(ctx, "tmux", "-V"); release != "" {
		return []Finding{{Subject: "tmux " + release, Text: "installed"}}
	}
	return []Finding{{Note, "tmux", "not installed, so a Codex that runs alone gets its answers only when its turn ends", "Install tmux, and run Codex inside it."}}
}

// versionWait allows for a Node program on a busy machine.
const versionWait = 20 * time.Second

// releaseOf returns the first version number that a program prints, or "".
func releaseOf(ctx context.Context, program, flag string) string {
	ctx, cancel := context.WithTimeout(ctx, versionWait)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, flag)
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output() // a program that fails has no version to show
	return string(regexp.MustCompile(`\d+\.\d+[\w.-]*`).Find(out))
}
