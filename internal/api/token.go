package api

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
)

// Token is the owner's bearer token, kept in a file.
type Token struct {
	path string

	mu     sync.Mutex
	secret string
	valid  context.Context
	revoke context.CancelFunc
}

// LoadToken reads the token at path, and makes one if there is none.
func LoadToken(path string) (*Token, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	t := &Token{path: path, secret: strings.TrimSpace(string(data))}
	t.valid, t.revoke = context.WithCancel(context.Background())
	if t.secret == "" {
		return t, t.rotate()
	}
	return t, nil
}

// rotate replaces the token, and ends the requests that were made with the old one.
func (t *Token) rotate() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	secret := rand.Text()
	if err := renameio.WriteFile(t.path, []byte(secret+"\n"), 0o600, renameio.IgnoreUmask()); err != nil {
		return fmt.Errorf("writing the token: %w", err)
	}
	t.revoke()
	t.secret = secret
	t.valid, t.revoke = context.WithCancel(context.Background())
	return nil
}

func (t *Token) check(offered string) (valid context.Context, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.valid, subtle.ConstantTimeCompare([]byte(offered), []byte(t.secret)) == 1
}

func (t *Token) value() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.secret
}

// Fingerprint names the present token without giving it away. What was granted under another has been revoked.
func (t *Token) Fingerprint() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(t.value()))) }
