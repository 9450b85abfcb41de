//go:build agents

package setup_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestSystemdAcceptsTheUnit(t *testing.T) {
	d := newDesk(t)
	odd := d.Home + "/my 100% 程序/beckon"
	err := os.Mkdir(filepath.Dir(odd), 0o700)
	if err == nil {
		err = os.Symlink(rig.Binary(), odd)
	}
	if err != nil {
		t.Fatal(err)
	}
	d.setenv("PATH", d.Home+"/bin:"+filepath.Dir(odd))
	d.setenv("CODEX_HOME", d.Home+`/a "b" \ 5%z`)
	d.expect(1, "setup service --yes", "", "no session", "beckon serve")

	verify := d.Command("systemd-analyze", "--user", "--man=no", "verify", d.Home+"/.config/systemd/user/beckon.service")
	verify.Env = append(verify.Env, "XDG_RUNTIME_DIR="+d.Home+"/tmp")
	if out, err := verify.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("systemd-analyze verify: %v\n%s\n%s", err, out, d.read(".config/systemd/user/beckon.service"))
	}
}
