package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// lastingPath returns a path of this binary that outlasts an upgrade. Package
// managers link a name on PATH to a versioned folder, so the link is preferred
// to what it points at.
func lastingPath(invoked string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, name := range []string{"beckon", invoked} {
		if path, err := exec.LookPath(name); err == nil && sameFile(path, self) {
			return filepath.Abs(path)
		}
	}
	return self, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// fleeting says why a binary's path will stop working, or returns "".
func fleeting(path string) string {
	switch {
	case strings.Contains(path, "/go-build"):
		return "was built by `go run`, and Go will delete it"
	case strings.Contains(path, "/Cellar/"), strings.HasPrefix(path, "/nix/store/"):
		return "names one release, and an upgrade will remove it"
	case strings.HasPrefix(path, filepath.Clean(os.TempDir())+"/"):
		return "is in a temporary folder"
	}
	return ""
}
