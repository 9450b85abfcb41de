package config

import (
	"slices"
	"strings"
)

// NeedRestart returns the keys that differ from those which a daemon started with, and that it cannot change while it runs.
func (c Config) NeedRestart(started Config) (keys []string) {
	for key, same := range map[string]bool{
		"machine":      c.Machine == started.Machine,
		"web.listen":   c.Web.Listen == started.Web.Listen,
		"web.tls_cert": c.Web.TLSCert == started.Web.TLSCert,
		"web.tls_key":  c.Web.TLSKey == started.Web.TLSKey,
		"tmux.sockets": slices.Equal(c.Tmux.Sockets, started.Tmux.Sockets),
	} {
		if !same {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Connection returns the values with which the named chat connects, or nil if it is not set.
func (c Config) Connection(name string) []string {
	chat := c.Chats()[name]
	if chat == nil {
		return nil
	}
	values := []string{chat.APIURL, c.Language}
	for _, s := range c.secrets() {
		if strings.HasPrefix(s.key, name+".") {
			values = append(values, *s.value)
		}
	}
	return values
}
