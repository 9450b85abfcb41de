package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/internal/setup"
)

const label = "beckon"

type launchd struct{}

func (launchd) program() string { return "launchctl" }

func (launchd) path() string { return config.ExpandTilde("~/Library/LaunchAgents/" + label + ".plist") }

// Interactive keeps launchd from slowing a process that people wait for.
const plist = xml.Header + `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>` + label + `</string>
  <key>ProgramArguments</key><array><string>%s</string><string>serve</string></array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>1</integer>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardErrorPath</key><string>%s</string>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
</dict>
</plist>
`

func (launchd) definition(s *setup.Session, env map[string]string) string {
	var variables strings.Builder
	for _, name := range sortedNames(env) {
		fmt.Fprintf(&variables, "    <key>%s</key><string>%s</string>\n", name, escapeXML(env[name]))
	}
	return fmt.Sprintf(plist, escapeXML(s.Binary), escapeXML(s.Home.File(logFile)), variables.String())
}

func escapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder takes every write
	return escaped.String()
}

func (launchd) domain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func (l launchd) job() string { return l.domain() + "/" + label }

func (l launchd) reach(ctx context.Context) error { return run(ctx, l.program(), "print", l.domain()) }

func (l launchd) running(ctx context.Context) bool {
	return run(ctx, l.program(), "print", l.job()) == nil
}

func (l launchd) start(ctx context.Context, afresh bool) error {
	if afresh { // launchd reads the file only as it loads the job
		if err := l.stop(ctx); err != nil {
			return err
		}
	}
	if l.running(ctx) {
		return nil
	}
	return run(ctx, l.program(), "bootstrap", l.domain(), l.path())
}

// stop waits, since bootout returns before the job has gone.
func (l launchd) stop(ctx context.Context) error {
	if !l.running(ctx) {
		return nil
	}
	refused := run(ctx, l.program(), "bootout", l.job())
	return await(ctx, func() error {
		if l.running(ctx) {
			return errors.Join(errors.New("launchd has not stopped the service"), refused)
		}
		return nil
	})
}

func (launchd) logs(s *setup.Session) string { return project.ShortDir(s.Home.File(logFile)) }
