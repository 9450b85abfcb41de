package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// access is a set of the kinds of caller.
type access uint8

const (
	stranger   access = 1 << iota // over TCP, with no valid token
	socket                        // this machine's user
	ownerToken                    // the same person, over TCP
	machine                       // an enrolled machine

	owner  = socket | ownerToken
	anyone = stranger | owner | machine
)

// identity is who a request comes from.
type identity struct {
	kind      access
	principal inbox.Principal
	valid     context.Context // ends when the credential is revoked
}

func onSocket(*http.Request) identity {
	return identity{socket, inbox.Principal{Outside: true}, context.Background()}
}

func (s *Server) byToken(r *http.Request) identity {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); strings.EqualFold(scheme, "Bearer") {
		if valid, ok := s.Token.check(token); ok {
			return identity{ownerToken, inbox.Principal{Remote: true, Outside: true}, valid}
		}
		if principal, valid, ok := s.Hub.Identify(token); ok {
			return identity{machine, principal, valid}
		}
	}
	return identity{kind: stranger, valid: context.Background()}
}

func errUnauthorized() error {
	return question.Refuse(wire.Unauthorized, "the token is missing, wrong or revoked")
}

func (who identity) may(rt route) error {
	switch {
	case who.kind&rt.access != 0:
		return nil
	case who.kind == stranger:
		return errUnauthorized()
	case who.kind == machine:
		return question.Refuse(question.Forbidden, "a machine's token can only ask, and fetch the answers to its own questions")
	}
	return question.Refuse(question.Forbidden, "%s is not for this kind of caller", rt.pattern)
}
