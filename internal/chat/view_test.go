package chat_test

import (
	"slices"
	"testing"

	"github.com/beckon/beckon/internal/chat"
)

func TestActionsReadBack(t *testing.T) {
	for _, a := range []chat.Action{{Question: "k3f9x2mq00", Verb: chat.Untick, Option: 99, Queue: true}, {Question: "a_b", Verb: chat.Skip}} {
		if got := chat.ParseAction(a.String()); got != a {
			t.Errorf("%q reads back as %+v", a, got)
		}
	}
	broken := []string{"", "choose", "choose_x_n_k3", "choose_01_n_k3", "choose_1_z_k3"}
	if i := slices.IndexFunc(broken, func(s string) bool { return chat.ParseAction(s) != chat.Action{} }); i >= 0 {
		t.Errorf("%q reads as an action", broken[i])
	}
}
