package holder

import (
	"strings"
	"testing"
)

func TestWhichCommandsHaveAPersonAtThem(t *testing.T) {
	for line, want := range map[string]bool{
		"codex": true, "codex resume --last": true, "codex -p review": true, "codex --cd exec --no-daemon": true, "codex fix exec": true,
		"codex exec go": false, "codex e go": false, "codex -c a=b --search exec go": false, "codex --model=x review": false, "codex app-server": false,
	} {
		if got := (command{args: strings.Fields(line)}).interactive(); got != want {
			t.Errorf("%s: interactive is %t", line, got)
		}
	}
}
