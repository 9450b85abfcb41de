package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home is the absolute path of the directory that holds one daemon's state.
type Home string

// FindHome returns $BECKON_HOME, or else ~/.beckon.
func FindHome() (Home, error) {
	if dir := os.Getenv("BECKON_HOME"); dir != "" {
		dir, err := filepath.Abs(ExpandTilde(dir))
		return Home(dir), err
	}
	return DefaultHome()
}

// DefaultHome returns ~/.beckon.
func DefaultHome() (Home, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set BECKON_HOME: %w", err)
	}
	return Home(filepath.Join(user, ".beckon")), nil
}

// Create makes the directory, for its owner alone.
func (h Home) Create() error {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return err
	}
	return os.Chmod(string(h), 0o700)
}

// File returns the path of a file in the home.
func (h Home) File(name string) string { return filepath.Join(string(h), name) }

// Config returns the path of the configuration file.
func (h Home) Config() string { return h.File("config.toml") }

// Database returns the path of the database.
func (h Home) Database() string { return h.File("beckon.db") }

// Socket returns the path of the daemon's socket.
func (h Home) Socket() string { return h.File("beckon.sock") }

// Token returns the path of the file that holds the web inbox's token.
func (h Home) Token() string { return h.File("token") }

// LastFailure returns the path of the file that says why the daemon last could not run. A start that succeeds removes it.
func (h Home) LastFailure() string { return h.File("last-failure") }

// ExpandTilde replaces a leading "~" by the user's home directory.
func ExpandTilde(path string) string {
	user, err := os.UserHomeDir()
	if err != nil || path != "~" && (len(path) < 2 || path[:2] != "~/") {
		return path
	}
	return filepath.Join(user, path[1:])
}
