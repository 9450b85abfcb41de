package desktop

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/beckon/beckon/internal/desktop/bus"
)

const (
	opener = "xdg-open"

	service     = "org.freedesktop.Notifications"
	servicePath = "/org/freedesktop/Notifications"
	bodyAction  = "default" // a click on the notification itself
)

// Possible reports whether this process could ever reach a desktop.
func Possible() bool { return bus.SessionAddress() != "" }

// probe names the program that shows notifications, or says why there is none.
func probe(ctx context.Context) (string, error) {
	conn, err := bus.Session(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	var name, vendor, version, protocol string
	call := conn.Object(service, servicePath).CallWithContext(ctx, service+".GetServerInformation", 0)
	if call.Store(&name, &vendor, &version, &protocol) != nil {
		return "", errors.New("the desktop has no notification server")
	}
	return "shown by " + name, nil
}

// show keeps a notification up until the person clicks or dismisses it, or ctx ends.
func show(ctx context.Context, n notification) (clicked bool, err error) {
	// The connection outlives ctx for long enough to take the notification down.
	calls, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, hangUp) })()
	conn, err := bus.Session(calls)
	if err != nil {
		return false, err
	}
	defer conn.Close()

	var abilities []string
	if err := conn.Object(service, servicePath).Call(service+".GetCapabilities", 0).Store(&abilities); err != nil {
		return false, err
	}
	// An id means something only to the server that gave it, so from here on that one is called by its unique name.
	var owner string
	if err := conn.BusObject().Call("org.freedesktop.DBus.GetNameOwner", 0, service).Store(&owner); err != nil {
		return false, err
	}
	signals := make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	if err := conn.AddMatchSignal(dbus.WithMatchSender(owner), dbus.WithMatchInterface(service)); err != nil {
		return false, err
	}
	server := conn.Object(owner, servicePath)
	id, err := notify(server, n, slices.Contains(abilities, "body-markup"))
	if err != nil {
		return false, err
	}
	clicked, gone := awaitClick(ctx, signals, owner, id)
	if !gone {
		_ = server.Call(service+".CloseNotification", 0, id) // it fails only if there is nothing left to close
	}
	return clicked, nil
}

func notify(server dbus.BusObject, n notification, markup bool) (id uint32, err error) {
	if markup {
		n.body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(n.body)
	}
	const neverExpire, serversChoice = int32(0), int32(-1)
	timeout := neverExpire
	if n.fleeting {
		timeout = serversChoice
	}
	hints := map[string]dbus.Variant{"suppress-sound": dbus.MakeVariant(n.silent)}
	err = server.Call(service+".Notify", 0, "Beckon", uint32(0), "dialog-question", n.title, n.body,
		[]string{bodyAction, "Go there"}, hints, timeout).Store(&id)
	return id, err
}

func awaitClick(ctx context.Context, signals <-chan *dbus.Signal, owner string, id uint32) (clicked, gone bool) {
	for {
		select {
		case <-ctx.Done():
			return false, false
		case s, connected := <-signals:
			switch {
			case !connected:
				return false, true
			case s.Sender != owner || len(s.Body) != 2 || s.Body[0] != any(id):
			case s.Name == service+".ActionInvoked":
				return true, false
			case s.Name == service+".NotificationClosed":
				return false, true
			}
		}
	}
}
