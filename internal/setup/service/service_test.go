package service

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/version"
)

// standIn is systemctl and launchctl. It records the calls that change something.
const standIn = `#!/bin/sh
[ ! -e "$HOME/unreachable" ] || { echo 'Failed to connect to bus' >&2; exit 1; }
case "$*" in
*is-active* | print\ gui/*/*) test -s "$HOME/running"; exit ;;
*daemon-reload | print*) exit 0 ;;
*start* | bootstrap*) echo yes >"$HOME/running" ;;
*stop* | bootout*) : >"$HOME/running" ;;
esac
echo "$*" >>"$HOME/calls"
`

// machine has only stand-ins on its PATH, and a daemon that answers while the service runs.
type machine struct {
	t    *testing.T
	home string
	out  strings.Builder
	*setup.Session
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	home, err := os.MkdirTemp("/tmp", "bk") //nolint:usetesting // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	m := &machine{t: t, home: home}
	m.write("systemctl", standIn)
	m.write("launchctl", standIn)
	m.Session, err = setup.NewSession(setup.Options{Yes: true, In: strings.NewReader(""), Out: &m.out})
	m.must(err)
	m.must(m.Home.Create())

	socket, err := net.Listen("unix", m.Home.Socket())
	m.must(err)
	daemon := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if m.read("running")+m.read("by-hand") == "" {
			panic(http.ErrAbortHandler)
		}
		_ = json.NewEncoder(w).Encode(health.Status{Version: version.String() + m.read("older"), PID: os.Getpid(), StartedAt: time.Now()})
	})}
	go daemon.Serve(socket) //nolint:errcheck // it ends when it is closed
	t.Cleanup(func() { daemon.Close() })
	return m
}

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) write(name, content string) {
	m.must(os.WriteFile(m.home+"/"+name, []byte(content), 0o700))
}

func (m *machine) read(name string) string {
	data, _ := os.ReadFile(m.home + "/" + name)
	return string(data)
}

func (m *machine) wantCalls(step, want string) {
	m.t.Helper()
	short := strings.NewReplacer("--user ", "", " "+unit, "", " "+launchd{}.job(), "", fmt.Sprintf(" %s %s", launchd{}.domain(), launchd{}.path()), "")
	if got := strings.Join(strings.Fields(short.Replace(m.read("calls"))), " "); got != want {
		m.t.Errorf("%s: the manager was told %q, want %q", step, got, want)
	}
	m.write("calls", "")
}

func TestLifeOfTheService(t *testing.T) {
	for system, want := range map[string]struct{ file, first, again, upgrade, remove string }{
		"linux":  {".config/systemd/user/beckon.service", "enable restart", "enable start", "enable restart", "stop"},
		"darwin": {"Library/LaunchAgents/beckon.plist", "bootstrap", "", "bootout bootstrap", "bootout"},
	} {
		t.Run(system, func(t *testing.T) {
			m, service := newMachine(t), target(system)
			m.DryRun = true
			m.must(service.Add(t.Context(), m.Session))
			m.wantCalls("a dry run", "")
			m.DryRun = false

			m.must(service.Add(t.Context(), m.Session))
			m.wantCalls("the first run", want.first)
			if !strings.Contains(m.read(want.file), m.Binary) || !strings.Contains(m.out.String(), "Beckon is running") {
				t.Errorf("%s is %q, after:\n%s", want.file, m.read(want.file), &m.out)
			}
			m.must(service.Add(t.Context(), m.Session))
			m.wantCalls("a second run", want.again)
			m.write("older", "-older")
			m.must(service.Add(t.Context(), m.Session))
			m.wantCalls("after an upgrade", want.upgrade)

			for _, calls := range []string{want.remove, ""} {
				m.must(service.Remove(t.Context(), m.Session))
				m.wantCalls("removal", calls)
			}
			if _, err := os.Stat(m.home + "/" + want.file); err == nil {
				t.Errorf("%s is still there", want.file)
			}
		})
	}
}

func TestWithoutAManagerItSaysWhatToRun(t *testing.T) {
	m := newMachine(t)
	m.Env["BECKON_HOME"] = "/srv/beckon"
	m.write("unreachable", "")
	unreachable := target("linux").Add(t.Context(), m.Session)
	m.must(os.Remove(m.home + "/systemctl"))
	missing := target("linux").Add(t.Context(), m.Session)
	for cause, err := range map[string]error{"Failed to connect to bus": unreachable, "no systemctl": missing} {
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.HasSuffix(err.Error(), "BECKON_HOME=/srv/beckon beckon serve") {
			t.Errorf("%s: %v", cause, err)
		}
	}
}

func TestWhatTheServiceCannotDoIsSaid(t *testing.T) {
	m := newMachine(t)
	m.write("by-hand", "yes")
	t.Setenv("BECKON_TELEGRAM_TOKEN", "hunter2")
	m.must(target("linux").Add(t.Context(), m.Session))
	for _, want := range []string{fmt.Sprintf("Another `beckon serve` is running (process %d)", os.Getpid()), "does not get BECKON_TELEGRAM_TOKEN"} {
		if !strings.Contains(m.out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &m.out)
		}
	}
	if unit := m.read(".config/systemd/user/beckon.service"); unit == "" || strings.Contains(unit+m.out.String(), "hunter2") {
		t.Errorf("the unit is %q, after:\n%s", unit, &m.out)
	}
}

func TestOddValuesStayValues(t *testing.T) {
	const odd = "/a b/50%/\"q\"\\<&>\nExecStart=x"
	m := newMachine(t)
	t.Setenv("CODEX_HOME", odd)
	env := environment(m.Session)

	lines := strings.Split(systemd{}.definition(m.Session, env), "\n")
	if want := `Environment="CODEX_HOME=/a b/50%%/\"q\"\\<&>\nExecStart=x"`; !slices.Contains(lines, want) {
		t.Errorf("no %s in %q", want, lines)
	}
	var job struct {
		Names  []string `xml:"dict>dict>key"`
		Values []string `xml:"dict>dict>string"`
	}
	m.must(xml.Unmarshal([]byte(launchd{}.definition(m.Session, env)), &job))
	if diff := cmp.Diff([]string{"CODEX_HOME", "PATH", odd, m.home}, append(job.Names, job.Values...)); diff != "" {
		t.Error(diff)
	}
}
