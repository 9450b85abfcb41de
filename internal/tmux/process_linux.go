package tmux

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

func readProcess(pid int) (process, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return process{}, err
	}
	// The fields follow the program's name, which may hold any character.
	fields := stat[bytes.LastIndexByte(stat, ')')+1:]
	var p process
	var state string
	var group, session, reader int
	if _, err := fmt.Sscan(string(fields), &state, &p.parent, &group, &session, &p.tty, &reader); err != nil {
		return process{}, err
	}
	if state == "Z" {
		return process{}, os.ErrProcessDone
	}
	p.foreground = group == reader && !strings.EqualFold(state, "T")
	return p, nil
}

func environment(pid int) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // only a hint
	return strings.Split(string(data), "\x00")
}
