package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/plain"
)

// maxRolloutLine leaves room for a record that holds images.
const maxRolloutLine = 64 << 20

var errBadRollout = errors.New("the rollout is no evidence")

func codexCommand() *cobra.Command {
	return group("codex", "Look into how Beckon reads Codex", inspectCommand())
}

func inspectCommand() *cobra.Command {
	var version, screenPath, rolloutPath, cursor string
	var screen codexui.Screen
	cmd := &cobra.Command{
		Use:   "inspect --version V --screen FILE",
		Short: "Say what a capture of Codex's screen shows of its questions, as JSON",
		Example: `  tmux capture-pane -p -e -t %3 | beckon codex inspect --version 0.155.1 --screen - \
    --rollout ~/.codex/sessions/2026/12/25/rollout-….jsonl`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if screen.Cursor, err = parseCursor(cursor); err != nil {
				return err
			}
			if screen.Text, err = readScreen(cmd.Context(), cmd.InOrStdin(), screenPath); err != nil {
				return err
			}
			evidence, err := readEvidence(cmd.Context(), version, rolloutPath)
			if errors.Is(err, errBadRollout) {
				fmt.Fprintln(cmd.ErrOrStderr(), "beckon:", plain.Line(err.Error()))
				evidence, err = []codexui.Evidence{{}}, nil // a call of which nothing is known
			}
			if err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), codexui.Inspect(version, screen, evidence))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&version, "version", "", "the Codex release, such as 0.155.1")
	flags.StringVar(&screenPath, "screen", "", `the output of "tmux capture-pane -p -e"; - is standard input`)
	flags.StringVar(&rolloutPath, "rollout", "", "the thread's rollout, to match the screen to a question")
	flags.StringVar(&screen.Title, "title", "", "the pane's title")
	flags.StringVar(&cursor, "cursor", "", `the cursor, as X:Y from 0, or "hidden"`)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("version"), cmd.MarkFlagRequired("screen")))
	return cmd
}

func parseCursor(s string) (*codexui.Cursor, error) {
	switch s {
	case "":
		return nil, nil
	case "hidden":
		return &codexui.Cursor{Hidden: true}, nil
	}
	column, row, _ := strings.Cut(s, ":")
	x, xErr := strconv.ParseUint(column, 10, 16)
	y, yErr := strconv.ParseUint(row, 10, 16)
	if xErr != nil || yErr != nil {
		return nil, usageError(`--cursor is %q; give X:Y, such as 2:26, or "hidden"`, s)
	}
	return &codexui.Cursor{X: int(x), Y: int(y)}, nil
}

// readScreen reads no more than it takes to be past the limit.
func readScreen(ctx context.Context, in io.Reader, path string) (string, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		in = file
	}
	text, err := readAll(ctx, io.LimitReader(in, utf8.UTFMax*codexui.MaxScreenCharacters+1))
	return string(text), err
}

// readEvidence returns the calls that can still be pending at the rollout's end.
func readEvidence(ctx context.Context, version, path string) ([]codexui.Evidence, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	backlog := codexui.NewBacklog(version)
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxRolloutLine)
	for n := 1; lines.Scan(); n++ {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		record, err := codexui.ParseRecord(line)
		if err != nil {
			return nil, fmt.Errorf("%w: line %d: %w", errBadRollout, n, err)
		}
		backlog.Add(record)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("%w: a line is over %d MiB", errBadRollout, maxRolloutLine>>20)
	}
	return backlog.Evidence(), lines.Err()
}
