package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/question"
)

// askOf asks a server that gives this response to the ask, and then falls silent.
func askOf(t *testing.T, raised string) error {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			<-r.Context().Done()
			return
		}
		_, _ = io.WriteString(w, raised)
	}))
	defer server.Close()
	c, err := client.New(client.Options{URL: server.URL, Token: "token"})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	_, err = c.Ask(t.Context(), question.Ask{Prompts: []question.Prompt{{Question: "Ship it?"}}})
	return err
}

func TestAStalledDaemonDoesNotHoldAnAskPastItsDeadline(t *testing.T) {
	err := askOf(t, `{"questions":[{"ask":"a","asked_at":"2026-01-01T00:00:00Z","expires_at":"2026-01-01T00:00:00.001Z"}]}`)
	if !errors.Is(err, client.ErrExpiredUnseen) {
		t.Errorf("error = %v", err)
	}
}

func TestAnotherServerIsAnError(t *testing.T) {
	if err := askOf(t, `{"ok":true}`); err == nil || !strings.Contains(err.Error(), "like Beckon") {
		t.Errorf("error = %v", err)
	}
}
