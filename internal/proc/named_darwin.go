package proc

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
)

// Named returns, by pid, the working directory of each of this user's processes whose name begins so.
func Named(ctx context.Context, prefix string) map[int]string {
	found, pid := map[int]string{}, 0
	out, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-w", "-a", "-c", prefix, "-d", "cwd", "-F", "pn").Output() // it fails if there is none
	for line := range strings.SplitSeq(string(out), "\n") {
		if number, ok := strings.CutPrefix(line, "p"); ok {
			pid, _ = strconv.Atoi(number)
		} else if dir, ok := strings.CutPrefix(line, "n"); ok {
			found[pid] = dir
		}
	}
	return found
}
