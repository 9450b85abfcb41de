package config

import (
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/width"
)

// Quiet is the hours of each day in which nothing makes a sound, written like
// "23:00-07:00". The zero value is none.
type Quiet struct{ From, To int } // minutes after midnight, on the wall clock

// UnmarshalText implements encoding.TextUnmarshaler.
func (q *Quiet) UnmarshalText(text []byte) error {
	*q = Quiet{}
	written := strings.TrimSpace(width.Fold.String(string(text)))
	if written == "" {
		return nil
	}
	ends := strings.FieldsFunc(written, func(r rune) bool { return strings.ContainsRune("-–—~ ", r) })
	if len(ends) == 2 {
		from, fromErr := minuteOf(ends[0])
		to, toErr := minuteOf(ends[1])
		if fromErr == nil && toErr == nil && from != to {
			*q = Quiet{from, to}
			return nil
		}
	}
	return unstable.NewParserError(text, `%.40q is not two different times of day, like "23:00-07:00"`, text)
}

func minuteOf(clock string) (int, error) {
	if clock == "24:00" {
		return 0, nil
	}
	t, err := time.Parse("15:04", clock)
	return t.Hour()*60 + t.Minute(), err
}

func (q Quiet) holds(t time.Time) bool {
	minute := t.Hour()*60 + t.Minute()
	if q.From > q.To {
		return minute >= q.From || minute < q.To
	}
	return minute >= q.From && minute < q.To
}

// Until returns when the quiet hours that hold at t end, by the clocks of t's
// location, or the zero time if none hold.
func (q Quiet) Until(t time.Time) time.Time {
	if !q.holds(t) {
		return time.Time{}
	}
	return q.NextChange(t)
}

// NextChange returns when after t the quiet hours next begin or end, or the zero time if there are none.
func (q Quiet) NextChange(t time.Time) time.Time {
	if q == (Quiet{}) {
		return time.Time{}
	}
	// Stepping is right on the nights when the clocks change, where an hour may not exist, or come twice.
	next := t.Truncate(time.Minute)
	for was := q.holds(t); q.holds(next) == was; {
		next = next.Add(time.Minute)
	}
	return next
}
