package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/beckon/beckon/e2e/internal/rig"
)

// Page is one tab.
type Page struct {
	t   testing.TB
	ctx context.Context

	mu     sync.Mutex
	faults []string
}

// NewPage opens a blank tab, in a window with storage of its own.
func (b *Browser) NewPage(t testing.TB) *Page {
	t.Helper()
	p := open(b.ctx, t, chromedp.WithNewBrowserContext())
	Call(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	return p
}

// NewTab opens a blank tab that shares this one's storage.
func (p *Page) NewTab() *Page {
	p.t.Helper()
	tab := open(p.ctx, p.t, chromedp.WithNewWindow(false))
	tab.Show()
	return tab
}

// Show brings the tab to the front, which hides the others of its window.
func (p *Page) Show() {
	p.t.Helper()
	Call(p, page.BringToFront, cdp.Empty{})
}

// Permit grants a permission, as a person would at the browser's prompt.
func (p *Page) Permit(name string) {
	p.t.Helper()
	_, err := chromedp.CallBrowser(p.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: name}, Setting: "granted", BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID,
	})
	if err != nil {
		p.t.Fatal(err)
	}
}

func open(parent context.Context, t testing.TB, options ...chromedp.ContextOption) *Page {
	t.Helper()
	p := &Page{t: t}
	ctx, cancel := chromedp.NewContext(parent, append(options, chromedp.WithListener(p.watch))...)
	p.ctx = ctx
	t.Cleanup(func() {
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, fault := range p.faults {
			t.Error(fault)
		}
	})
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1200, 900)); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *Page) watch(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		p.faults = append(p.faults, "the page threw: "+(&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" && e.Entry.Level == "error" {
			p.faults = append(p.faults, "the page broke a policy: "+e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if hostOf(e.Request.URL) != hostOf(e.DocumentURL) {
			p.faults = append(p.faults, "the page made an outside request: "+e.Request.URL)
		}
	}
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Host
}

// Run runs a chromedp action that must succeed.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, rig.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

// Call sends a DevTools command that must succeed.
func Call[P, R any](p *Page, command cdp.Command[P, R], params P) R {
	p.t.Helper()
	return Run(p, func(ctx context.Context, _ *chromedp.Target) (R, error) { return chromedp.Call(ctx, command, params) })
}

// Eval returns the value of a JavaScript expression. Each %s in it stands for an argument, as JSON.
func Eval[T any](p *Page, expression string, args ...any) T {
	p.t.Helper()
	return Run(p, chromedp.Evaluate[T](script(expression, args), chromedp.EvalAwaitPromise))
}

func script(expression string, args []any) string {
	parts := strings.SplitN(expression, "%s", len(args)+1)
	for i, arg := range args {
		encoded, _ := json.Marshal(arg) // tests pass strings and numbers
		parts[i] += string(encoded)
	}
	return strings.Join(parts, "")
}

// Await waits until an expression, written as for Eval, is truthy.
func (p *Page) Await(expression string, args ...any) {
	p.t.Helper()
	expression = script(expression, args)
	rig.Eventually(p.t, func() error {
		shown, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("("+expression+") ? '' : 'the page shows:\\n' + document.body.innerText.slice(0, 2000)"))
		if err == nil && shown != "" {
			err = fmt.Errorf("%s is not true; %s", expression, shown)
		}
		return err
	})
}

// AwaitText waits until an element is visible and shows the text.
func (p *Page) AwaitText(selector, text string) {
	p.t.Helper()
	p.Await("[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.innerText.includes(%s))", selector, text)
}

// Go loads an address.
func (p *Page) Go(address string) {
	p.t.Helper()
	Run(p, chromedp.Navigate(address))
}

// Close closes the tab.
func (p *Page) Close() {
	p.t.Helper()
	if err := chromedp.Cancel(p.ctx); err != nil {
		p.t.Fatal(err)
	}
}

// Point is a place in the window.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Find waits for a visible control whose text begins with label, and which
// takes presses. It scrolls there and returns its middle.
func (p *Page) Find(selector, label string) Point {
	p.t.Helper()
	p.Await(`(() => {
		const named = e => (e.querySelector(".label") ?? e).textContent.startsWith(%s);
		const e = [...document.querySelectorAll(%s)].find(e => e.checkVisibility() && named(e));
		if (!e || e.disabled) return false;
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		globalThis.found = {x: box.x + box.width / 2, y: box.y + box.height / 2};
		globalThis.pressed = false;
		e.addEventListener("click", () => pressed = true, {once: true});
		return !e.closest(".moved") && !document.querySelector("[aria-busy]");
	})()`, label, selector)
	return Eval[Point](p, "found")
}

// Click clicks the control that Find finds. The page drops a press on what has
// just moved, so, like a person, it aims again until the control has had one.
func (p *Page) Click(selector, label string) {
	p.t.Helper()
	rig.Eventually(p.t, func() error {
		if p.ClickAt(p.Find(selector, label)); !Eval[bool](p, "pressed") {
			return fmt.Errorf("%s %q takes no press", selector, label)
		}
		return nil
	})
}

// ClickAt clicks whatever is at a place.
func (p *Page) ClickAt(at Point) {
	p.t.Helper()
	Run(p, chromedp.MouseClickXY(at.X, at.Y))
}

// Keys types into whatever has the focus; "\r" is Enter and "\n" is Shift+Enter. Unlike
// chromedp.KeyEvent, and like a keyboard, it types no character for a key that the page takes.
func (p *Page) Keys(keys string) {
	p.t.Helper()
	for _, r := range keys {
		event := input.DispatchKeyEventParams{Type: "keyDown", Key: string(r), Text: string(r)}
		if r == '\n' {
			r, event.Text, event.Modifiers = '\r', "\r", int64(kb.ModifierShift)
		}
		if key := kb.Keys[r]; key != nil {
			event.Key, event.Code, event.WindowsVirtualKeyCode = key.Key, key.Code, key.Windows
		}
		Call(p, input.DispatchKeyEvent, event)
		event.Type, event.Text = "keyUp", ""
		Call(p, input.DispatchKeyEvent, event)
	}
}
