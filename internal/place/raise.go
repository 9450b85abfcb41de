package place

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/tmux"
)

// raiseTimeout leaves time to answer macOS, which asks once whether Beckon may steer the terminal.
const raiseTimeout = 30 * time.Second

// DetachedError reports a pane of a tmux that no terminal is attached to.
type DetachedError struct {
	Attach []string // the command line that would show it
}

func (*DetachedError) Error() string { return "no terminal is attached to its tmux" }

// Raise brings the terminal to the front. A pane of tmux is shown in the client that was used last.
func (t Terminal) Raise(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, raiseTimeout)
	defer cancel()
	if t.pane == nil {
		if t.inTmux() {
			return errors.New("its tmux server cannot be reached, or is not among [tmux] sockets")
		}
		return raiseWindow(ctx, t.pid, t.Device)
	}
	clients := t.pane.Clients(ctx)
	if len(clients) == 0 {
		return &DetachedError{t.pane.AttachCommand()}
	}
	if err := t.pane.ShowIn(ctx, clients[0]); err != nil {
		return err
	}
	// A pane's own variables name the window that started the server; the client's are true.
	_ = raiseWindow(ctx, clients[0].PID, clients[0].Device) // the pane is what was promised
	return nil
}

// raiseWindow succeeds if any of the means that the process's terminal offers does.
func raiseWindow(ctx context.Context, pid int, device string) error {
	getenv := func(name string) string { return tmux.Getenv(pid, name) }
	commands := raiseCommands(getenv, device)
	if len(commands) == 0 {
		return errors.New("its terminal offers no way to bring it to the front")
	}
	var failures []error
	for _, args := range commands {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Env, cmd.WaitDelay = cmd.Environ(), time.Second
		for _, name := range []string{"DISPLAY", "XAUTHORITY", "WEZTERM_UNIX_SOCKET"} { // a service has none of its own
			if value := getenv(name); value != "" {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w %.200s", args[0], err, strings.TrimSpace(string(out))))
		}
	}
	if len(failures) < len(commands) {
		return nil
	}
	return errors.Join(failures...)
}

// raiseCommands returns the commands that select a terminal's tab and then raise
// its window. The variables are an agent's to set, so each is held to its shape.
func raiseCommands(getenv func(string) string, device string) (commands [][]string) {
	if getenv("TERM_PROGRAM") != "vscode" { // it inherits the variables of the terminal that started it
		if id, socket := getenv("KITTY_WINDOW_ID"), getenv("KITTY_LISTEN_ON"); isNumber(id) && strings.HasPrefix(socket, "unix:") {
			commands = append(commands, []string{"kitty", "@", "--to", socket, "focus-window", "--match", "id:" + id})
		}
		if id := getenv("WEZTERM_PANE"); isNumber(id) {
			commands = append(commands, []string{"wezterm", "cli", "activate-pane", "--pane-id", id})
		}
		if id := getenv("WINDOWID"); isNumber(id) && strings.HasPrefix(getenv("DISPLAY"), ":") {
			commands = append(commands, []string{"xdotool", "windowactivate", id})
		}
	}
	switch app := getenv("__CFBundleIdentifier"); {
	case app == "com.googlecode.iterm2":
		commands = append(commands, []string{"osascript", "-e", selectInITerm, device})
	case app == "com.apple.Terminal":
		commands = append(commands, []string{"osascript", "-e", selectInTerminal, device})
	case slices.Contains(otherApps(), app):
		commands = append(commands, []string{"open", "-b", app})
	}
	return commands
}

func isNumber(s string) bool {
	_, err := strconv.ParseUint(s, 10, 64)
	return err == nil
}

// otherApps are the macOS applications with terminals that can be raised only as a whole.
func otherApps() []string {
	return []string{
		"net.kovidgoyal.kitty", "com.github.wez.wezterm", "com.mitchellh.ghostty", "org.alacritty",
		"dev.warp.Warp-Stable", "com.microsoft.VSCode", "dev.zed.Zed",
	}
}

const selectInITerm = `on run argv
	tell application id "com.googlecode.iterm2"
		repeat with w in windows
			repeat with t in tabs of w
				repeat with s in sessions of t
					if tty of s is item 1 of argv then
						select s
						select t
						select w
						activate
						return
					end if
				end repeat
			end repeat
		end repeat
	end tell
	error "no session has that terminal"
end run`

const selectInTerminal = `on run argv
	tell application id "com.apple.Terminal"
		repeat with w in windows
			repeat with t in tabs of w
				if tty of t is item 1 of argv then
					set selected of t to true
					set index of w to 1
					activate
					return
				end if
			end repeat
		end repeat
	end tell
	error "no tab has that terminal"
end run`
