package card

import (
	"sort"
	"strings"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/plain"
)

const (
	// MaxParts is how many messages a command, diff or plan may take, besides its
	// card. Nobody reads more on a phone, and they would hold up other cards.
	MaxParts = 8
	// maxPartBytes is more than any platform takes in one message.
	maxPartBytes = 48 << 10
)

// DrawInParts returns a card whose command, diff or plan goes before it in
// messages of its own. It fails if that too would not show it whole.
func (p Painter) DrawInParts(q notify.Question, stored chat.Card) (d Drawing, ok bool) {
	if q.Sight != notify.Shown || q.Erased || !q.Kind.Permits().WholeView || q.Incomplete || q.Obscured ||
		len(q.Detail) > MaxParts*maxPartBytes || p.Platform.Traits().OnlyButtons > 0 {
		return d, false
	}
	var pieces []piece
	for rest := strings.TrimSuffix(plain.For(q.Masked()).Detail(q.Detail), "\n"); rest != ""; {
		var next piece
		if next, rest = p.firstPiece(q, rest); len(pieces) == MaxParts || strings.TrimSpace(next.text) == "" {
			return d, false
		}
		pieces = append(pieces, next)
	}
	d = p.draw(q, stored, len(pieces))
	for i, piece := range pieces {
		d.Parts = append(d.Parts, part(q, piece, i+1, len(pieces)))
	}
	return d, len(pieces) > 0 && (d.Whole || !q.Waits)
}

// piece is one part's share of a long text.
type piece struct {
	text    string
	midLine bool // its last line goes on in the next
}

// firstPiece splits off as much as fits in one message, at the end of a line if it can.
func (p Painter) firstPiece(q notify.Question, text string) (first piece, rest string) {
	upTo := func(n int) string { return strings.ToValidUTF8(text[:n], "") }
	most := sort.Search(min(len(text), maxPartBytes), func(n int) bool {
		return !p.Platform.Fits(part(q, piece{upTo(n + 1), true}, MaxParts, MaxParts))
	})
	fits := upTo(most)
	if len(fits) == len(text) {
		return piece{text: text}, ""
	}
	// A platform may trim a blank line at a message's edge, which would hide it.
	for end := len(fits) - 1; end > len(fits)/2; end-- {
		if fits[end] == '\n' && fits[end-1] != '\n' && text[end+1] != '\n' {
			return piece{text: fits[:end]}, text[end+1:]
		}
	}
	return piece{fits, true}, text[len(fits):]
}

func part(q notify.Question, p piece, n, of int) chat.View {
	title := chat.Join(dot, kindName(q), sayPart.Fill(n, of), chat.Text{En: q.ID})
	view := chat.View{
		Summary: chat.Join(dot, title, projectName(q.Agent)), Title: title,
		Blocks: []chat.Block{{Style: chat.Quiet, Text: agentName(q.Agent)}, {Style: chat.Code, Text: chat.Text{En: p.text}}},
	}
	if p.midLine {
		view.Footer = sayLineGoesOn
	}
	return view
}
