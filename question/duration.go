package question

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
)

// Duration is a time.Duration that JSON and TOML spell like "90s", "1h 30m", "30d" or "1w".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It refuses a negative duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, ok := parseDuration(strings.TrimPrefix(fold(string(text)), "+"))
	if !ok || strings.ContainsAny(string(text), "MＭ") { // which may be meant as months
		return fmt.Errorf(`%.40q is not a duration such as "30s", "15m", "12h" or "30d"`, text)
	}
	*d = Duration(parsed)
	return nil
}

// parseDuration adds up numbers with their units. It leaves each to the time
// package, which knows no days or weeks: those it reads as hours.
func parseDuration(s string) (total time.Duration, ok bool) {
	if s == "0" {
		return 0, true
	}
	for ok = s != ""; ok && s != ""; {
		rest := strings.TrimLeft(s, "0123456789.")
		number := s[:len(s)-len(rest)]
		rest = strings.TrimSpace(rest)
		s = strings.TrimLeftFunc(rest, unicode.IsLetter)
		unit, times := rest[:len(rest)-len(s)], time.Duration(1)
		switch s = strings.TrimSpace(s); unit {
		case "d":
			unit, times = "h", 24
		case "w":
			unit, times = "h", 7*24
		}
		part, err := time.ParseDuration(number + unit)
		ok = err == nil && unit != "" && part <= (math.MaxInt64-total)/times
		total += part * times
	}
	return total, ok
}
