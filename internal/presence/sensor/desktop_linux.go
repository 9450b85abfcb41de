package sensor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/beckon/beckon/internal/desktop/bus"
	"github.com/beckon/beckon/internal/presence"
)

func desktopSensors() []sensor {
	return []sensor{{"GNOME's idle time", gnomeIdle}, {"X11's idle time", x11Idle}, {"logind's screen lock", logindLock}}
}

func gnomeIdle(ctx context.Context) (presence.Reading, error) {
	conn, err := bus.Session(ctx)
	if err != nil {
		return presence.Reading{}, err
	}
	defer conn.Close()
	const name = "org.gnome.Mutter.IdleMonitor"
	var ms uint64
	if conn.Object(name, "/org/gnome/Mutter/IdleMonitor/Core").Call(name+".GetIdletime", dbus.FlagNoAutoStart).Store(&ms) != nil {
		return presence.Reading{}, errors.New("the desktop is not GNOME")
	}
	return idleFor(ms), nil
}

func x11Idle(ctx context.Context) (presence.Reading, error) {
	// Under Wayland, X11 sees only some windows' input. Another host's display is not this desk.
	if !strings.HasPrefix(os.Getenv("DISPLAY"), ":") || os.Getenv("WAYLAND_DISPLAY") != "" {
		return presence.Reading{}, errors.New("there is no X11 desktop")
	}
	out, err := exec.CommandContext(ctx, "xprintidle").Output()
	if errors.Is(err, exec.ErrNotFound) {
		return presence.Reading{}, errors.New("xprintidle is not installed")
	}
	ms, parseErr := strconv.ParseUint(strings.TrimSpace(string(out)), 10, 32)
	if err != nil || parseErr != nil {
		return presence.Reading{}, fmt.Errorf("xprintidle cannot read the display %s", os.Getenv("DISPLAY"))
	}
	return idleFor(ms), nil
}

func idleFor(ms uint64) presence.Reading {
	return presence.Reading{Desktop: time.Now().Add(-time.Duration(ms) * time.Millisecond)}
}

// logindLock asks about the user's graphical session, since a service belongs to no session of its own.
func logindLock(ctx context.Context) (r presence.Reading, err error) {
	conn, err := bus.System(ctx)
	if err != nil {
		return r, errors.New("there is no system bus")
	}
	defer conn.Close()
	const name = "org.freedesktop.login1"
	var display struct {
		ID   string
		Path dbus.ObjectPath
	}
	user := conn.Object(name, dbus.ObjectPath(fmt.Sprint("/org/freedesktop/login1/user/_", os.Getuid())))
	if user.StoreProperty(name+".User.Display", &display) != nil || display.ID == "" {
		return r, errors.New("logind knows of no graphical session")
	}
	err = conn.Object(name, display.Path).StoreProperty(name+".Session.LockedHint", &r.Locked)
	return r, err
}
