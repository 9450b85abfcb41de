package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// ClaudePlanFile waits until Claude Code, in plan mode, has said where the plan belongs.
func (m *Machine) ClaudePlanFile() (file string) {
	m.T.Helper()
	named := regexp.MustCompile(regexp.QuoteMeta(m.Home) + `/\.claude/plans/[\w-]+\.md`)
	Eventually(m.T, func() error {
		transcripts, _ := filepath.Glob(m.Home + "/.claude/projects/*/*.jsonl")
		for _, path := range transcripts {
			record, _ := os.ReadFile(path)
			if file = string(named.Find(record)); file != "" {
				return nil
			}
		}
		return fmt.Errorf("none of %q names a plan file", transcripts)
	})
	return file
}
