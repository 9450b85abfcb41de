package agents

import (
	"time"

	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
)

const mcpRoute = "the MCP tool"

// toolTimeout leaves the deadline to Beckon. It is the most, in whole days, that fits a JavaScript timer.
const toolTimeout = 24 * 24 * time.Hour

// jsonServer is an MCP server's entry in a JSON file. Members that the person has added stay.
type jsonServer struct {
	at, env string
	syntax  jsonedit.Syntax
}

type member struct {
	name  string
	value any
}

func (j jsonServer) add(s *setup.Session, text string, members []member) (string, error) {
	err := j.syntax.Check(text)
	for _, m := range append(members, member{j.env + "/BECKON_HOME", beckonHome(s)}) {
		switch {
		case err != nil:
			return "", err
		case m.value == nil:
			text, err = jsonedit.Remove(text, j.at+"/"+m.name)
		default:
			text, err = jsonedit.Set(text, j.at+"/"+m.name, m.value)
		}
	}
	return text, err
}

func (j jsonServer) remove(_ *setup.Session, text string) (string, error) {
	return jsonedit.Remove(text, j.at)
}

// beckonHome is nil for the default home, which needs no entry.
func beckonHome(s *setup.Session) any {
	if home, ok := s.Env["BECKON_HOME"]; ok {
		return home
	}
	return nil
}
