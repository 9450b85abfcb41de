package doctor

import (
	"context"
	"net/http"
	"strings"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/setup"
)

// desk asks the daemon, whose environment is the one that counts.
func desk(ctx context.Context, s *setup.Session) []Finding {
	var report health.Desk
	if s.Call(ctx, http.MethodGet, "/v1/desk", nil, &report) != nil {
		return nil // a daemon that is down or old has its own finding
	}
	findings := []Finding{presence(report.Sensors)}
	switch n := report.Notifications; {
	case n == nil:
		return append(findings, Finding{Subject: "desktop notifications", Text: "switched off"})
	case n.OK:
		return append(findings, Finding{Subject: "desktop notifications", Text: n.Detail})
	default:
		return append(findings, note("desktop notifications", n.Detail, n.Fix))
	}
}

func presence(sensors []health.Link) Finding {
	var working, others []string
	for _, sensor := range sensors {
		if sensor.OK {
			working = append(working, sensor.Name)
		} else {
			others = append(others, "Not from "+sensor.Name+": "+sensor.Detail+".")
		}
	}
	if len(working) == 0 {
		return note("presence", "known only from the prompts that you type and from the page",
			strings.Join(append(others, "Work inside tmux, or run `beckon away` when you leave."), "\n"))
	}
	return Finding{Subject: "presence", Text: "known from " + strings.Join(working, ", "), Fix: strings.Join(others, "\n")}
}
