package sensor

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/presence"
)

func desktopSensors() []sensor {
	return []sensor{{"macOS's idle time", macIdle}, {"macOS's screen lock", macLock}}
}

func macIdle(ctx context.Context) (presence.Reading, error) {
	value, err := registry(ctx, "HIDIdleTime", "-r", "-d1", "-c", "IOHIDSystem")
	if err != nil {
		return presence.Reading{}, err
	}
	ns, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return presence.Reading{}, err
	}
	return presence.Reading{Desktop: time.Now().Add(-time.Duration(ns))}, nil
}

func macLock(ctx context.Context) (presence.Reading, error) {
	value, err := registry(ctx, "IOConsoleLocked", "-d1", "-n", "Root")
	return presence.Reading{Locked: value == "Yes"}, err
}

// registry returns a property of the I/O Kit's registry, which ioreg prints as `"name" = value`.
func registry(ctx context.Context, name string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, "/usr/sbin/ioreg", args...).Output() // a service's PATH may lack sbin
	if err != nil {
		return "", err
	}
	_, rest, found := strings.Cut(string(out), `"`+name+`" = `)
	if !found {
		return "", errors.New("ioreg does not report " + name)
	}
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value), nil
}
