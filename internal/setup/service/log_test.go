package service

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/config"
)

func TestOnlyLaunchdsLogIsLimited(t *testing.T) {
	for name, limited := range map[string]bool{logFile: true, "mine.log": false} {
		home := config.Home(t.TempDir())
		file, err := os.OpenFile(home.File(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		log := LimitLog(file, home)
		for i := range 35 {
			fmt.Fprintf(log, "%s line %d\n", strings.Repeat("x", maxLog/10), i)
		}
		newer, _ := os.ReadFile(home.File(name))
		older, _ := os.ReadFile(home.File(name + ".1"))
		if (len(newer) < maxLog) != limited || !strings.HasSuffix(string(newer), "line 34\n") || strings.HasSuffix(string(older), "line 29\n") != limited {
			t.Errorf("%s has %d bytes, and its older part %d", name, len(newer), len(older))
		}
	}
}
