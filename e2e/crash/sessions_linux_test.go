package crash_test

import (
	"context"
	"fmt"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// session stands in for Claude Code: a process that runs the real hook for an
// approval and for the end of its turn, and exits when its input does.
const session = `
event() { printf '{"hook_event_name":"%s","session_id":"%s","cwd":"%s","transcript_path":"%s",%s}' "$1" "$SESSION" "$PWD" "$TRANSCRIPT" "$2" | "$BECKON" hook claude; }
event PermissionRequest '"tool_name":"Bash","tool_input":{"command":"make '$SESSION'"}' >/dev/null
event Stop '"last_assistant_message":"Done."'
read -r _
`

// comeAndGo runs sessions, a few at a time. While each waits, the daemon follows its process and its transcript.
func comeAndGo(m *rig.Machine, sessions int) (mostWatches int) {
	const together = 10
	for first := 0; first < sessions; first += together {
		var running []*rig.Process
		ctx, leave := context.WithCancel(m.T.Context())
		for i := first; i < first+together; i++ {
			transcript := fmt.Sprintf("%s/transcripts/%d.jsonl", m.Home, i)
			m.WriteFile(transcript, "")
			cmd := m.Command("/bin/sh", "-c", session)
			cmd.Env = append(cmd.Env, fmt.Sprint("SESSION=s", i), "TRANSCRIPT="+transcript, "BECKON="+m.Binary, "CLAUDE_CODE_SESSION_ATTENDED=1")
			stdin, err := cmd.StdinPipe()
			if err != nil {
				m.T.Fatal(err)
			}
			context.AfterFunc(ctx, func() { stdin.Close() })
			running = append(running, rig.Start(m.T, cmd))
		}
		open := m.AwaitOpen(together)
		_, watches := descriptorsOf(m.Daemon.Cmd.Process.Pid)
		mostWatches = max(mostWatches, watches)
		for _, q := range open {
			if _, err := m.Client.Answer(ctx, q.ID, question.Reply{Options: []int{question.Allow}, SawAll: true}); err != nil {
				m.T.Fatal(err)
			}
		}
		leave()
		for _, p := range running {
			p.Wait()
		}
	}
	rig.Eventually(m.T, func() error {
		agents, err := m.Client.Agents(m.T.Context())
		if len(agents) > 0 {
			return fmt.Errorf("%d agents are still listed", len(agents))
		}
		return err
	})
	return mostWatches
}
