package menu

import (
	"context"
	"fmt"
	"slices"
)

// Page shows rows, which must be safe to print and fit the screen's width, one
// screen at a time. It returns nil only once the person has reached their end.
func (t *Terminal) Page(ctx context.Context, rows []string) error {
	return t.run(ctx, &pager{rows: rows, accent: t.accent})
}

type pager struct {
	rows       []string
	accent     func(string) string
	top, shown int
}

func (p *pager) frame(width, height int) []string {
	p.shown = min(len(p.rows), height-1)
	p.scroll(0)
	help := "space more · ↑↓ scroll · esc leave"
	if p.atEnd() {
		help = "enter answer · ↑↓ scroll · esc leave"
	}
	status := p.accent(fmt.Sprintf("%d–%d of %d lines", p.top+1, p.top+p.shown, len(p.rows))) + " · " + help
	return cut(append(slices.Clone(p.rows[p.top:p.top+p.shown]), status), width)
}

func (p *pager) atEnd() bool { return p.top+p.shown == len(p.rows) }

func (p *pager) scroll(by int) { p.top = max(min(p.top+by, len(p.rows)-p.shown), 0) }

func (p *pager) press(k key) (done bool) {
	if k.pasted {
		return false
	}
	switch k.text {
	case up, "k":
		p.scroll(-1)
	case down, "j":
		p.scroll(1)
	case "b", "\x1b[5~":
		p.scroll(-p.shown)
	case " ", "f", "\x1b[6~":
		p.scroll(p.shown)
	case "g":
		p.scroll(-len(p.rows))
	case "G":
		p.scroll(len(p.rows))
	}
	// Enter does not scroll: held down, it would run on into the choice that follows.
	return k.text == enter && p.atEnd()
}
