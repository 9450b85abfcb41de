// Package setup_test runs `beckon setup` and `beckon doctor` as a person does.
package setup_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// desk is a machine whose PATH has beckon and what the test puts in ~/bin. Its
// systemctl and launchctl are stand-ins that reach no service manager.
type desk struct{ *rig.Machine }

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{rig.NewMachine(t)}
	d.setenv("PATH", d.Home+"/bin:"+filepath.Dir(rig.Binary()))
	d.script("systemctl", "echo 'no session' >&2; exit 1")
	d.script("launchctl", "echo 'no session' >&2; exit 1")
	return d
}

func (d *desk) setenv(name, value string) {
	d.Env = append(slices.DeleteFunc(d.Env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }), name+"="+value)
}

// script installs a program.
func (d *desk) script(name, body string) {
	d.T.Helper()
	path := d.Home + "/bin/" + name
	d.WriteFile(path, "#!/bin/sh\n"+body+"\n")
	if err := os.Chmod(path, 0o700); err != nil {
		d.T.Fatal(err)
	}
}

// read returns a file of the home, or "" if there is none.
func (d *desk) read(name string) string {
	data, _ := os.ReadFile(d.Home + "/" + name)
	return string(data)
}

// expect runs beckon with input on stdin, and wants the status and each text in its output.
func (d *desk) expect(status int, command, input string, texts ...string) string {
	d.T.Helper()
	cmd := d.Command(rig.Binary(), strings.Fields(command)...)
	cmd.Stdin = strings.NewReader(input)
	result := rig.Start(d.T, cmd).Wait()
	output := result.Stdout + result.Stderr
	for _, text := range texts {
		if !strings.Contains(output, text) {
			d.T.Errorf("beckon %s did not say %q:\n%s", command, text, output)
		}
	}
	if result.Status != status {
		d.T.Errorf("beckon %s ended with status %d, want %d:\n%s", command, result.Status, status, output)
	}
	return output
}
