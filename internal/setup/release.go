package setup

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Release is a program's version, such as "2.1.139" or "0.1.0-rc.8". It is empty if that is not known.
type Release string

// Before reports whether r is known to be older than other.
func (r Release) Before(other Release) bool {
	if r == "" {
		return false
	}
	final, pre, isPre := strings.Cut(string(r), "-")
	otherFinal, otherPre, otherIsPre := strings.Cut(string(other), "-")
	if order := slices.Compare(numbers(final), numbers(otherFinal)); order != 0 {
		return order < 0
	}
	return isPre && (!otherIsPre || slices.Compare(numbers(pre), numbers(otherPre)) < 0)
}

// Major returns the first number of the release, or 0.
func (r Release) Major() int { return append(numbers(string(r)), 0)[0] }

func numbers(text string) (list []int) {
	for digits := range strings.FieldsFuncSeq(text, func(c rune) bool { return c < '0' || c > '9' }) {
		n, _ := strconv.Atoi(digits) // too many digits give the largest number
		list = append(list, n)
	}
	return list
}

// TooOld reports whether a release of the agent is known not to work, and the one that it needs.
func (t Target) TooOld(release Release) (needed Release, old bool) {
	for i, oldest := range t.Oldest {
		if i == 0 || oldest.Major() <= release.Major() {
			needed = oldest
		}
	}
	return needed, needed != "" && release.Before(needed)
}

// Release returns what `program --version` says. A session runs each program once.
func (s *Session) Release(ctx context.Context, program string) Release {
	r := s.releases
	once, _ := r.asked.LoadOrStore(program, sync.OnceValue(func() Release { return r.find(ctx, program) }))
	return once.(func() Release)()
}

// releases is shared by a session and its dry runs.
type releases struct {
	dir      string
	remember bool // keep each release in dir
	recall   bool // believe what is kept there
	asked    sync.Map
}

func (r *releases) find(ctx context.Context, program string) Release {
	note := filepath.Join(r.dir, program+".release")
	if kept, err := os.ReadFile(note); err == nil && r.recall {
		return Release(kept)
	}
	release := AskRelease(ctx, program, "--version")
	if r.remember && release != "" {
		// Without the note, as before Beckon has a home, the program is asked again.
		_ = os.Mkdir(r.dir, 0o700)
		_ = os.WriteFile(note, []byte(release), 0o600)
	}
	return release
}

// versionWait allows for a Node program on a busy machine.
const versionWait = 30 * time.Second

// AskRelease runs a program with a flag, and returns the first version number that it prints.
func AskRelease(ctx context.Context, program, flag string) Release {
	ctx, cancel := context.WithTimeout(ctx, versionWait)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, flag)
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output() // a program that fails has no version to show
	return Release(regexp.MustCompile(`\d+\.\d+(?:[\w.-]*\w)?`).Find(out))
}
