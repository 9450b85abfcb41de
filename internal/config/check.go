package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Loopback reports whether a host name or address stays on this machine.
func Loopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

func (c *Config) check() error {
	switch {
	case c.History.Duration == 0:
		return errors.New(`history must be longer than "0s"`)
	case c.Language != "en" && c.Language != "zh":
		return fmt.Errorf(`language is %q: use "en" or "zh"`, c.Language)
	case !slices.Contains([]Turns{TurnsAway, TurnsAlways, TurnsNever}, c.Notify.Turns):
		return fmt.Errorf(`notify.turns is %q: use "away", "always" or "never"`, c.Notify.Turns)
	}
	for i, age := range c.Notify.Remind {
		if age.Duration == 0 || i > 0 && age.Duration <= c.Notify.Remind[i-1].Duration {
			return errors.New(`notify.remind lists the ages of a question, each greater than the last, like ["15m", "1h"]`)
		}
	}
	for _, s := range c.secrets() {
		if *s.value == "" && s.key != "ntfy.token" {
			return fmt.Errorf("%s is missing: set it here or in %s", s.key, s.variable())
		}
	}
	for _, u := range c.urls() {
		if err := checkURL(u); err != nil {
			return err
		}
	}
	for name, chat := range c.Chats() {
		if err := cmp.Or(chat.Kinds.check(name+".kinds"), chat.Announce.check(name+".announce")); err != nil {
			return err
		}
	}
	for i, route := range c.Routes {
		if err := route.check(); err != nil {
			return fmt.Errorf("route %d: %w", i+1, err)
		}
	}
	return cmp.Or(c.Web.check(), c.Hub.check(), c.Ntfy.check())
}

func checkURL(f field) error {
	u, err := url.Parse(*f.value)
	if *f.value != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("%s must be an address that begins with https:// or http://", f.key)
	}
	return nil
}

func (k Kinds) check(key string) error {
	for _, kind := range k {
		if !kind.Known() {
			return fmt.Errorf(`%s has %q: use "question", "approval", "plan" or "turn"`, key, kind)
		}
	}
	return nil
}

func (r Route) check() error {
	if r.Dir != "" && !filepath.IsAbs(r.Dir) {
		return fmt.Errorf("dir %q must begin with / or ~/", r.Dir)
	}
	for _, name := range slices.Concat(r.To, r.Allow) {
		chat, id, _ := strings.Cut(name, ":")
		if name != "ntfy:"+NtfyChat && (id == "" || !slices.Contains([]string{"feishu", "slack", "telegram"}, chat)) {
			return fmt.Errorf(`%q must be "feishu:", "slack:" or "telegram:" followed by an id, or "ntfy"`, name)
		}
	}
	return r.Kinds.check("route.kinds")
}

func (w Web) check() error {
	if (w.TLSCert == "") != (w.TLSKey == "") {
		return errors.New("web.tls_cert and web.tls_key go together")
	}
	host, port, err := net.SplitHostPort(cmp.Or(w.Listen, DefaultListen))
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("web.listen is %q: write a host and a port, like %q", w.Listen, DefaultListen)
	}
	if !Loopback(host) && w.TLSCert == "" && !w.PlainHTTP {
		return fmt.Errorf("web.listen %q reaches beyond this machine: set tls_cert and tls_key, or plain_http = true if something else protects the traffic", w.Listen)
	}
	return nil
}

func (h *Hub) check() error {
	if h == nil {
		return nil
	}
	if h.URL == "" {
		return errors.New("hub.url is missing")
	}
	if u, err := url.Parse(h.URL); err == nil && u.Scheme == "http" && !Loopback(u.Hostname()) && !h.PlainHTTP {
		return errors.New("hub.url would carry the token in the clear: use https://, or set plain_http = true if something else protects the traffic")
	}
	return h.Kinds.check("hub.kinds")
}

func (n *Ntfy) check() error {
	switch {
	case n == nil:
	case n.WrittenChat.Text != "" || n.WrittenAllow != nil:
		return errors.New("ntfy has no chat and no allow: whoever can read its topic can answer")
	case n.Topic == n.ReplyTopic:
		return errors.New("ntfy.topic and ntfy.reply_topic must differ")
	case !validTopic(n.Topic) || !validTopic(n.ReplyTopic):
		return errors.New("ntfy.topic and ntfy.reply_topic are up to 64 letters, digits, dashes and underscores")
	}
	return nil
}

func validTopic(topic string) bool {
	return len(topic) <= 64 && strings.Trim(strings.ToLower(topic), "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}
