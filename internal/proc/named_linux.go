package proc

import (
	"context"
	"os"
	"strconv"
	"strings"
)

// Named returns, by pid, the working directory of each of this user's processes whose name begins so.
func Named(_ context.Context, prefix string) map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc") // what cannot be read holds none
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if name, _ := os.ReadFile("/proc/" + entry.Name() + "/comm"); strings.HasPrefix(string(name), prefix) {
			if dir, err := os.Readlink("/proc/" + entry.Name() + "/cwd"); err == nil {
				found[pid] = dir
			}
		}
	}
	return found
}
