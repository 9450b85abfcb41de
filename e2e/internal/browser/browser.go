// Package browser drives the web inbox in a real Chromium, with real pointer
// and key events. Every page fails its test if a script throws, the content
// policy is broken, or a request leaves the page's own origin.
// Firefox and WebKit are driven more simply, over WebDriver.
package browser

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/beckon/beckon/e2e/internal/rig"
)

// Host is a name for the loopback address that, unlike localhost, is no secure context.
const Host = "beckon.test"

// Browser is one Chromium. Starting it is slow and opening a page is not, so tests share it.
type Browser struct{ ctx context.Context }

// Start starts a headless Chromium that can reach only the loopback address.
func Start(t testing.TB) *Browser {
	t.Helper()
	home, err := os.MkdirTemp("/tmp", "bk") //nolint:usetesting // t.TempDir is too long for Chromium's socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findChromium(t)),
		chromedp.UserDataDir(home + "/profile"),
		chromedp.NoInheritEnv,
		chromedp.Env("HOME="+home, "TMPDIR="+home, "PATH=/usr/bin:/bin", "LANG=C.UTF-8"),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Each of these starts one more renderer for every window.
		chromedp.Flag("disable-features", "Translate,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"),
		chromedp.Flag("disable-lcd-text", true),
		chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP "+Host+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
	})
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	return &Browser{ctx}
}

func findChromium(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("Chromium is not on PATH; run scripts/test, which installs what the tests need")
	return ""
}

// Address returns what `beckon open --print` prints.
func Address(m *rig.Machine) string {
	m.T.Helper()
	return strings.TrimSpace(m.Run("open", "--print"))
}

// Inbox opens the machine's inbox, signed in, and waits until it is live.
func (b *Browser) Inbox(m *rig.Machine) *Page {
	m.T.Helper()
	p := b.NewPage(m.T)
	p.Go(Address(m))
	p.AwaitStatus("live")
	return p
}
