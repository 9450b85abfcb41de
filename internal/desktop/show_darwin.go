package desktop

import (
	"context"
	"os/exec"
	"strings"
	"syscall"
)

const opener = "open"

// alerter, in its releases from 26 on, is the one tool that can report a click and take a notification down.
const alerter = "alerter"

// Possible reports whether this process could ever reach a desktop.
func Possible() bool { return true }

// probe names the program that shows notifications, or says why there is none.
func probe(context.Context) (string, error) {
	if _, err := exec.LookPath(alerter); err == nil {
		return "shown by alerter", nil
	}
	_, err := exec.LookPath("osascript")
	return "shown by osascript; with alerter installed, they can be clicked and are taken down", err
}

// show keeps a notification up until the person clicks or dismisses it, or ctx
// ends. Without alerter it can only post one.
func show(ctx context.Context, n notification) (clicked bool, err error) {
	if _, err := exec.LookPath(alerter); err != nil {
		const script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
		return false, exec.CommandContext(ctx, "osascript", "-e", script, "--", n.title, n.body).Run()
	}
	// With "=", a text that begins with a dash is not taken for a flag.
	args := []string{"--title=" + n.title, "--message=" + n.body}
	if n.fleeting {
		args = append(args, "--timeout=10")
	}
	cmd := exec.CommandContext(ctx, alerter, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // on which it takes the notification down
	cmd.WaitDelay = patience
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return false, nil //nolint:nilerr // it was taken down
	}
	choice := strings.TrimSpace(string(out))
	return choice == "@CONTENTCLICKED" || choice == "@ACTIONCLICKED", err
}
