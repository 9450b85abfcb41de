//go:build agents

package web_test

import (
	"strings"
	"testing"

	"github.com/mdp/qrterminal/v3"

	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestAQRCodeHoldsAnAddressThatAPhoneCanReach(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	token := m.PageURL().Fragment
	refused := m.Start("open", "--qr", "--rotate").Wait()
	if refused.Status != 1 || !strings.Contains(refused.Stderr, "a phone cannot reach") || m.PageURL().Fragment != token {
		t.Errorf("with a loopback address: %+v, want a refusal that changes nothing", refused)
	}

	m.Stop()
	m.Configure("[web]\nlisten = \"127.0.0.1:0\"\nurl = \"https://devbox.example\"\n")
	var code strings.Builder
	qrterminal.GenerateHalfBlock("https://devbox.example/#"+token, qrterminal.L, &code)
	if got := m.Serve().Run("open", "--qr"); !strings.HasSuffix(got, code.String()) {
		t.Errorf("open --qr printed\n%s\nwant\n%s", got, &code)
	}
}
