package daemon

import (
	"net"
	"testing"

	"github.com/beckon/beckon/internal/inbox/inboxtest"
)

func TestThePortThatWasChosenForATakenOneIsKept(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	d := &daemon{db: inboxtest.New(t).DB}
	start := func() string {
		listener, err := d.listenTCP(t.Context(), taken.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		return d.listenURL
	}
	if first, second := start(), start(); first != second {
		t.Errorf("the page is at %s, and after a restart at %s", first, second)
	}
}
