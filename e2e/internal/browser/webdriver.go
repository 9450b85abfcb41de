package browser

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

type object = map[string]any

// Driven is a Firefox or a WebKit, driven over WebDriver.
type Driven struct {
	t       testing.TB
	session string // its address
}

// StartFirefox starts a headless Firefox in the machine's home, with these preferences.
func StartFirefox(m *rig.Machine, preferences map[string]any) *Driven {
	m.T.Helper()
	// Firefox calls its makers as it starts. This proxy turns down all but the loopback address, which is never proxied.
	outside := httptest.NewServer(http.NotFoundHandler())
	m.T.Cleanup(outside.Close)
	proxy := outside.Listener.Addr().String()

	driver := start(m, nil, rig.Tool(m.T, "geckodriver-0.37.1", "geckodriver"), "--port", "0", "--websocket-port", "0", "--allow-system-access")
	_, address, _ := strings.Cut(firstLine(m.T, driver), "Listening on ")
	return newSession(m.T, address, object{
		"proxy":              object{"proxyType": "manual", "httpProxy": proxy, "sslProxy": proxy},
		"moz:firefoxOptions": object{"binary": find(m.T, "/usr/lib/firefox*/firefox-esr", "/usr/lib/firefox*/firefox"), "args": []string{"-headless"}, "prefs": preferences},
	})
}

// StartWebKit starts WebKitGTK's own small browser, on a display of its own.
func StartWebKit(m *rig.Machine) *Driven {
	m.T.Helper()
	display := firstLine(m.T, start(m, nil, "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1200x900x24"))
	port := rig.FreePort(m.T)
	start(m, []string{"DISPLAY=:" + display, "NO_AT_BRIDGE=1", "WEBKIT_DISABLE_COMPOSITING_MODE=1"}, "WebKitWebDriver", "--port="+port)
	return newSession(m.T, "127.0.0.1:"+port, object{
		"webkitgtk:browserOptions": object{"binary": find(m.T, "/usr/lib/*/webkit2gtk-4.1/MiniBrowser"), "args": []string{"--automation"}},
	})
}

func start(m *rig.Machine, env []string, program string, args ...string) *rig.Process {
	m.T.Helper()
	cmd := m.Command(program, args...)
	cmd.Env = append(append(cmd.Env, "DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:"), env...)
	return rig.Start(m.T, cmd)
}

func firstLine(t testing.TB, p *rig.Process) (line string) {
	t.Helper()
	rig.Eventually(t, func() error {
		var ended bool
		if line, _, ended = strings.Cut(p.Stdout.String(), "\n"); !ended {
			return fmt.Errorf("%s has not started: %s", p.Cmd.Path, &p.Stderr)
		}
		return nil
	})
	return line
}

func find(t testing.TB, patterns ...string) string {
	t.Helper()
	for _, pattern := range patterns {
		if paths, _ := filepath.Glob(pattern); len(paths) > 0 { // the patterns are well formed
			return paths[0]
		}
	}
	t.Fatalf("there is no %s; run scripts/test, which installs what the tests need", patterns[0])
	return ""
}

func newSession(t testing.TB, address string, capabilities object) *Driven {
	t.Helper()
	base := "http://" + address
	rig.Eventually(t, func() error { return command(http.MethodGet, base+"/status", nil, nil) })
	var created struct {
		ID string `json:"sessionId"`
	}
	if err := command(http.MethodPost, base+"/session", object{"capabilities": object{"alwaysMatch": capabilities}}, &created); err != nil {
		t.Fatal(err)
	}
	d := &Driven{t: t, session: base + "/session/" + created.ID}
	t.Cleanup(func() { _ = command(http.MethodDelete, d.session, nil, nil) }) // what is left is killed with the driver
	return d
}

func command(method, address string, body object, result any) error {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, address, &encoded)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: rig.Patience}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var reply struct {
		Value json.RawMessage `json:"value"`
	}
	switch err := json.NewDecoder(response.Body).Decode(&reply); {
	case err != nil:
		return err
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s %s: %.500s", method, address, reply.Value)
	case result == nil:
		return nil
	}
	return json.Unmarshal(reply.Value, result)
}

func (d *Driven) post(path string, body object) {
	d.t.Helper()
	if err := command(http.MethodPost, d.session+path, body, nil); err != nil {
		d.t.Fatal(err)
	}
}

// Go loads an address.
func (d *Driven) Go(address string) {
	d.t.Helper()
	d.post("/url", object{"url": address})
}

// Await waits until an expression, written as for Eval, is truthy or a promise of that.
func (d *Driven) Await(expression string, args ...any) {
	d.t.Helper()
	expression = script(expression, args)
	body := object{"args": []any{}, "script": "return Promise.resolve(" + expression + ").then(ok => ok ? '' : 'the page shows:\\n' + document.body?.innerText)"}
	rig.Eventually(d.t, func() error {
		var shown string
		if err := command(http.MethodPost, d.session+"/execute/sync", body, &shown); err != nil || shown == "" {
			return err
		}
		return fmt.Errorf("%s is not true; %s", expression, shown)
	})
}

// AwaitText waits until an element shows the text.
func (d *Driven) AwaitText(selector, text string) {
	d.t.Helper()
	d.Await("document.querySelector(%s)?.innerText.includes(%s)", selector, text)
}

// element waits for an element that takes presses, and returns its path.
func (d *Driven) element(selector string) string {
	d.t.Helper()
	d.Await("document.querySelector(%s)?.closest('.moved') === null", selector)
	var found map[string]string
	err := command(http.MethodPost, d.session+"/element", object{"using": "css selector", "value": selector}, &found)
	for _, id := range found {
		return "/element/" + id
	}
	d.t.Fatal(selector, err)
	return ""
}

// Click clicks an element.
func (d *Driven) Click(selector string) {
	d.t.Helper()
	d.post(d.element(selector)+"/click", object{})
}

// Type types into an element.
func (d *Driven) Type(selector, text string) {
	d.t.Helper()
	d.post(d.element(selector)+"/value", object{"text": text})
}

// ClickNotification waits for the window in which Firefox shows a notification
// with this text, and clicks it.
func (d *Driven) ClickNotification(text string) {
	d.t.Helper()
	d.post("/moz/context", object{"context": "chrome"})
	d.Await(`[...Services.wm.getEnumerator("alert:alert")].some(w => w.document.documentElement.textContent.includes(%s) && (w.onAlertClick(), true))`, text)
	d.post("/moz/context", object{"context": "content"})
}

// AwaitTab turns to the tab that has an address.
func (d *Driven) AwaitTab(address string) {
	d.t.Helper()
	rig.Eventually(d.t, func() error {
		var handles []string
		err := command(http.MethodGet, d.session+"/window/handles", nil, &handles)
		for _, handle := range handles {
			var shown string
			d.post("/window", object{"handle": handle})
			if err = command(http.MethodGet, d.session+"/url", nil, &shown); shown == address {
				return nil
			}
		}
		return errors.Join(fmt.Errorf("no tab shows %s", address), err)
	})
}
