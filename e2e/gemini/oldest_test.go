//go:build agents

package gemini_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestTheOldestReleaseHasTheTool(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	m, llm := rig.NewMachine(t).Serve(), model.NewHosts(t)
	gemini := m.Gemini(llm.URL)
	gemini.Program = rig.Tool(t, "gemini-0.40.0", "gemini")
	path := slices.IndexFunc(m.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	m.Env[path] += ":" + filepath.Dir(gemini.Program)
	if said := m.Run("setup", "gemini", "--yes"); !strings.Contains(said, "gets only the tool") {
		t.Errorf("set-up said:\n%s", said)
	}
	llm.Scene("ask", model.Use("ask_user_question", `{"questions":[{"id":"db","question":"Which database?"}]}`))
	cmd := gemini.Command("-p", "play ask")
	cmd.Env = append(cmd.Env, "HTTPS_PROXY="+proxyOnlyTo(t, strings.TrimPrefix(llm.URL, "http://"))) // this release ignores NO_PROXY
	rig.Start(t, cmd)
	m.Run("answer", m.AwaitOpen(1)[0].ID, "SQLite")
	if got := llm.AwaitResults(1)[0].Text; !strings.Contains(got, "SQLite") {
		t.Errorf("the model received %s", got)
	}
}

// proxyOnlyTo returns a proxy that makes a tunnel to one address, and refuses all others.
func proxyOnlyTo(t *testing.T, address string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != address {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		far, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
