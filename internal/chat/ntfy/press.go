package ntfy

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/beckon/beckon/internal/chat"
)

// The settings, under their prefix.
const settingPrefix, keySetting, sinceSetting = "ntfy/", "key", "since"

// press is what a button posts. Anybody may write to the reply topic, so it is
// signed: what a person has seen of one button is of no use for another.
type press struct {
	card   string // its sequence id
	action chat.Action
}

func (p press) String() string { return p.card + " " + p.action.String() }

func (p press) sign(key []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(p.String()))
	return fmt.Sprintf("%s %.16x", p, mac.Sum(nil))
}

// readPress returns the press that a message is, if it is one that we signed.
func readPress(message string, key []byte) (press, bool) {
	fields := strings.SplitN(message, " ", 3)
	if len(fields) != 3 {
		return press{}, false
	}
	p := press{fields[0], chat.ParseAction(fields[1])}
	return p, hmac.Equal([]byte(message), []byte(p.sign(key)))
}

// loadKey returns the key that signs buttons, and makes it on first use.
func loadKey(ctx context.Context, store Store) ([]byte, error) {
	settings, err := store.Settings(ctx, settingPrefix)
	key := settings[keySetting]
	if err == nil && key == "" {
		key = rand.Text()
		err = store.SetSetting(ctx, settingPrefix+keySetting, key)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the key of ntfy's buttons: %w", err)
	}
	return []byte(key), nil
}
