package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the unit of times in /proc, on every architecture that Go supports.
const tick = time.Second / 100

// Positions in /proc/PID/stat, counted from the field after the command name.
const (
	statState    = 0
	statParent   = 1
	statGroup    = 2
	statTerminal = 4
	statReader   = 5 // the terminal's foreground group
	statStarted  = 19
)

func find(pid int) (Info, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) {
		return Info{}, ErrGone
	}
	if err != nil {
		return Info{}, err
	}
	// The command name may itself hold spaces and parentheses.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= statStarted {
		return Info{}, fmt.Errorf("stat has only %d fields", len(fields))
	}
	if state := fields[statState]; state == "Z" || state == "X" {
		return Info{}, ErrGone
	}
	parent, parentErr := strconv.Atoi(fields[statParent])
	ticks, ticksErr := strconv.ParseInt(fields[statStarted], 10, 64)
	terminal, terminalErr := strconv.ParseInt(fields[statTerminal], 10, 64)
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	var uptime unix.Timespec
	if err := errors.Join(parentErr, ticksErr, terminalErr, bootErr, unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)); err != nil {
		return Info{}, err
	}
	return Info{
		ID:         ID{PID: pid, Birth: fields[statStarted] + "@" + string(bytes.TrimSpace(boot))},
		Parent:     parent,
		Started:    time.Now().Round(0).Add(time.Duration(ticks)*tick - time.Duration(uptime.Nano())),
		Terminal:   uint64(uint32(terminal)),
		Foreground: fields[statGroup] == fields[statReader] && !strings.EqualFold(fields[statState], "T"),
	}, nil
}

func arguments(pid int) ([]string, error) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"), err
}

// awaitExit waits in the runtime's poller, so no thread is held.
func awaitExit(ctx context.Context, id ID) error {
	fd, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return errors.Join(err, unix.Close(fd))
	}
	exit := os.NewFile(uintptr(fd), "pidfd")
	defer exit.Close()
	defer context.AfterFunc(ctx, func() { _ = exit.Close() })()
	raw, err := exit.SyscallConn()
	if err != nil {
		return err
	}
	// If the pid changed hands before the watch began, the watch is on a
	// stranger, and the first look at id ends the wait.
	return raw.Read(func(fd uintptr) bool {
		n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return n > 0 || id.Gone()
	})
}
