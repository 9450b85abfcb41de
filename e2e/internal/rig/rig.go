// Package rig runs the real beckon binary, and real agents, in scratch homes.
// Every process gets an environment built from nothing.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Patience is how long a condition may take on a loaded machine. While working
// on a test, BECKON_TEST_PATIENCE=10s makes it fail sooner.
var Patience = func() time.Duration {
	if given, err := time.ParseDuration(os.Getenv("BECKON_TEST_PATIENCE")); err == nil {
		return given
	}
	return 90 * time.Second
}()

// Long skips a test that is too slow for every change. scripts/test-long runs those.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("BECKON_TEST_LONG") == "" {
		t.Skip("scripts/test-long runs this")
	}
}

var binary string

// Main builds beckon and runs a package's tests. Call it from TestMain. If
// BECKON_TEST_BINARY is set, that binary is tested instead.
func Main(m *testing.M) {
	if binary = os.Getenv("BECKON_TEST_BINARY"); binary != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "beckon-bin")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "beckon")
	status := 1
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "github.com/beckon/beckon/cmd/beckon")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is packaged
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building beckon: %v\n%s", err, out)
	} else {
		status = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

// Binary returns the path of the beckon under test.
func Binary() string { return binary }

// Released returns the path of the last release of beckon.
func Released(t testing.TB) string { return Tool(t, "released", "beckon") }

// Tool returns the path of a program that scripts/tools installs, such as
// Tool(t, "codex-0.177.3", "codex").
func Tool(t testing.TB, folder, program string) string {
	t.Helper()
	path := filepath.Join(toolCache(), folder, "bin", program)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run scripts/test, which installs what the tests need", err)
	}
	return path
}

func toolCache() string {
	if dir := os.Getenv("BECKON_TOOLS"); dir != "" {
		return dir
	}
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return filepath.Join(cache, "beckon-tools")
}

// searchPath has Node, tmux and the system's programs, and nothing else of this machine's PATH.
func searchPath() string {
	dirs := []string{filepath.Dir(binary), filepath.Join(toolCache(), "node", "bin"), "/usr/bin", "/bin"}
	if tmux, err := exec.LookPath("tmux"); err == nil {
		dirs = append(dirs, filepath.Dir(tmux))
	}
	return strings.Join(dirs, ":")
}

// Eventually waits until check returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", Patience, err)
		}
		<-time.After(pause)
	}
}

// Racing says that the beckon under test was built with the race detector, whose own memory no test can bound.
var Racing = os.Getenv("BECKON_TEST_RACE") != ""
