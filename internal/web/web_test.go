package web_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/web"
)

func fetch(method, target, etag string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, target, nil)
	r.Header.Set("If-None-Match", etag)
	w := httptest.NewRecorder()
	web.Handler().ServeHTTP(w, r)
	return w
}

func TestServesEveryFileWithItsType(t *testing.T) {
	types := map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".png": "image/png", ".json": "application/json"}
	entries, err := os.ReadDir("page")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		w := fetch(http.MethodGet, "/"+entry.Name(), "")
		got, _, _ := strings.Cut(w.Header().Get("Content-Type"), ";")
		if want := types[path.Ext(entry.Name())]; w.Code != http.StatusOK || got != want {
			t.Errorf("%s: status %d and type %q, want 200 and %q", entry.Name(), w.Code, got, want)
		}
	}
}

func TestEveryResponseIsLockedDown(t *testing.T) {
	for _, c := range []struct {
		method, target string
		status         int
	}{
		{http.MethodGet, "/", http.StatusOK},
		{http.MethodHead, "/main.js", http.StatusOK},
		{http.MethodGet, "/missing.js", http.StatusNotFound},
		{http.MethodGet, "/../web.go", http.StatusNotFound},
		{http.MethodPost, "/", http.StatusMethodNotAllowed},
	} {
		w := fetch(c.method, c.target, "")
		if w.Code != c.status {
			t.Errorf("%s %s: status %d, want %d", c.method, c.target, w.Code, c.status)
		}
		policy := w.Header().Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s %s: the policy is %q", c.method, c.target, policy)
		}
		if cookie := w.Header().Get("Set-Cookie"); cookie != "" {
			t.Errorf("%s %s sets the cookie %q", c.method, c.target, cookie)
		}
	}
}

func TestABrowserKeepsAFileOnlyWhileItIsTheSame(t *testing.T) {
	etag := fetch(http.MethodGet, "/main.js", "").Header().Get("ETag")
	if w := fetch(http.MethodGet, "/main.js", etag); w.Code != http.StatusNotModified {
		t.Errorf("the same content: status %d, want 304", w.Code)
	}
	if w := fetch(http.MethodGet, "/card.js", etag); w.Code != http.StatusOK {
		t.Errorf("other content: status %d, want 200", w.Code)
	}
}
