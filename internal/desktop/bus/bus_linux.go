package bus

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/godbus/dbus/v5"
)

// SessionAddress returns the address of the session bus that the environment
// names, or "". The library's own search would start a bus where it finds none.
func SessionAddress() string {
	address := os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		return cmp.Or(address, "unix:path="+dbus.EscapeBusAddressValue(filepath.Join(dir, "bus")))
	}
	return address
}

// Session connects to the session bus, until ctx ends.
func Session(ctx context.Context) (*dbus.Conn, error) {
	address := SessionAddress()
	if address == "" {
		return nil, errors.New("there is no desktop session")
	}
	return dbus.Connect(address, dbus.WithContext(ctx))
}

// System connects to the system bus, until ctx ends.
func System(ctx context.Context) (*dbus.Conn, error) {
	return dbus.ConnectSystemBus(dbus.WithContext(ctx))
}
