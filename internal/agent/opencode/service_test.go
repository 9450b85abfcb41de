package opencode

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func serviceAt(t *testing.T, url string, pid int) (*service, error) {
	path := filepath.Join(t.TempDir(), "service.json")
	if err := os.WriteFile(path, fmt.Appendf(nil, `{"url":%q,"pid":%d,"password":"hunter2"}`, url, pid), 0o600); err != nil {
		t.Fatal(err)
	}
	return findService(path)
}

func TestThePasswordGoesOnlyToTheLivingServiceOnLoopback(t *testing.T) {
	// Finding a service dials nothing.
	for _, url := range []string{"http://service.invalid:4096", "http://127.0.0.1@service.invalid", "", "%"} {
		if svc, err := serviceAt(t, url, os.Getpid()); svc != nil || !strings.Contains(err.Error(), "not a loopback address") {
			t.Errorf("%q: %v", url, err)
		}
	}

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer other.Close()
	server := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	if _, err := serviceAt(t, server.URL, 0); !errors.Is(err, errNoService) {
		t.Errorf("a file that names no process: %v", err)
	}
	svc, err := serviceAt(t, server.URL, os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	if err := svc.get(t.Context(), "/session/active", new(any)); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("after a redirect: %v", err)
	}
}
