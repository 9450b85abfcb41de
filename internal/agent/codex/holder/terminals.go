package holder

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/proc"
)

// Terminal is a Codex in a terminal that holds no thread itself: a client of the shared app-server.
type Terminal struct {
	proc.Info
	Dir string // where it was started
}

// Terminals returns those of a Codex home, oldest first. The server says nothing
// of its clients, so they are found among the user's processes.
func Terminals(home string, locks []Lock) []Terminal {
	var found []Terminal
	for _, pid := range processesNamed("codex") {
		info, findErr := proc.Find(pid)
		c, err := commandOf(pid)
		holds := slices.ContainsFunc(locks, func(l Lock) bool { return l.PID == pid })
		if findErr != nil || err != nil || info.Terminal == 0 || holds || !c.interactive() {
			continue
		}
		if resolve(cmp.Or(c.variable("CODEX_HOME"), c.variable("HOME")+"/.codex")) == resolve(home) {
			found = append(found, Terminal{Info: info, Dir: workingDir(pid, c)})
		}
	}
	slices.SortFunc(found, func(a, b Terminal) int { return a.Started.Compare(b.Started) })
	return found
}

func resolve(path string) string {
	resolved, _ := filepath.EvalSymlinks(path) // one that does not exist stays as it is
	return cmp.Or(resolved, path)
}

// command is how a process was started.
type command struct {
	program   string // runs the same program, even after an upgrade where the system allows it
	installed string // where that program was installed
	args, env []string
}

func (c command) variable(name string) string {
	for _, entry := range c.env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// interactive reports whether the command opens Codex's terminal interface.
func (c command) interactive() bool {
	return !slices.Contains([]string{"exec", "e", "review", "app-server", "mcp-server", "queue", "sandbox"}, c.subcommand())
}

// subcommand returns the first argument that is neither a flag nor a flag's value. It may be a prompt.
func (c command) subcommand() string {
	takesValue := []string{
		"-a", "-c", "-C", "-i", "-m", "-p", "-s",
		"--add-dir", "--ask-for-approval", "--cd", "--config", "--disable", "--enable", "--image", "--local-provider", "--model", "--profile", "--remote", "--sandbox",
	}
	for i := 1; i < len(c.args); i++ {
		if slices.Contains(takesValue, c.args[i]) {
			i++
		} else if !strings.HasPrefix(c.args[i], "-") {
			return c.args[i]
		}
	}
	return ""
}
