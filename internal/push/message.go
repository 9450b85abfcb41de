package push

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/headline"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// A push holds 3,993 bytes, and JSON may spell a character as six.
const (
	nameRunes = 30
	lineRunes = 100
	bodyRunes = 300
	listLines = 4
)

// message is what the page's service worker shows.
type message struct {
	Title    string `json:"title"`
	Body     string `json:"body"`
	Question string `json:"question,omitempty"` // the one that it opens; a list opens the inbox
}

// compose words a push about one question or several. There is none if they no longer wait.
func compose(ctx context.Context, gate *notify.Gate, ids []string, language string) (m message, some bool, err error) {
	lead, count := headline.Of, "%d waiting for you"
	if strings.HasPrefix(language, "zh") {
		lead, count = headline.InChinese, "%d 项等你处理"
	}
	var lines []string
	for _, id := range ids[:min(len(ids), listLines)] {
		q, found, err := gate.Get(ctx, id, notify.Devices)
		if err != nil {
			return m, false, err
		}
		if !found || !q.Waits || q.Sight != notify.Shown {
			continue
		}
		if len(ids) == 1 {
			return message{Title: origin(q.Agent), Body: shorten(lead(q.Masked()), bodyRunes), Question: id}, true, nil
		}
		lines = append(lines, project(q.Agent)+": "+shorten(lead(q.Masked()), lineRunes))
	}
	return message{Title: fmt.Sprintf(count, len(ids)), Body: strings.Join(lines, "\n")}, len(lines) > 0 || len(ids) > listLines, nil
}

func origin(a question.Agent) string {
	names := slices.Compact([]string{project(a), name(a.Product())})
	return fmt.Sprintf("%s [%s] · %s", strings.Join(names, " · "), a.ID(), name(a.Machine))
}

func project(a question.Agent) string {
	if a.Dir == "" {
		return name(a.Product())
	}
	return name(filepath.Base(a.Dir))
}

func name(s string) string { return shorten(plain.Line(s), nameRunes) }

func shorten(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}
