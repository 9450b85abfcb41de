package cli

import (
	"strings"
	"time"

	"github.com/beckon/beckon/question"
)

// duration is a flag's value that takes days and weeks too, as config.toml does.
type duration struct{ question.Duration }

func (d *duration) Set(text string) error { return d.UnmarshalText([]byte(text)) }

func (*duration) Type() string { return "duration" }

func (d *duration) String() string {
	if d.Duration == 0 {
		return "" // so that the help names no default
	}
	return time.Duration(d.Duration).String()
}

// readDuration reads arguments such as 2h, or 1h 30m.
func readDuration(args []string) (d question.Duration, err error) {
	if err := d.UnmarshalText([]byte(strings.Join(args, " "))); err != nil {
		return 0, usageError("%v", err)
	}
	return d, nil
}
