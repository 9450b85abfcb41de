package tmux

import (
	"fmt"
	"os"
	"strings"
)

func environment(pid int) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // only a hint
	return strings.Split(string(data), "\x00")
}
