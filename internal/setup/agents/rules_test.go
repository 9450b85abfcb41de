package agents

import (
	"strings"
	"testing"
)

func TestOpencodesToolIsAllowedWhereTheRuleForEveryToolIs(t *testing.T) {
	const plain, commented = ".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"
	const own = `{"permission":{"beckon_ask_user_question":"allow","*":"ask"}}`
	s := newScratch(t)
	s.save(plain, `{"model":"m"}`)
	s.save(commented, own)
	s.add(Opencode())
	if got := s.read(commented); strings.Index(got, `"beckon_ask_*"`) < strings.Index(got, `"*"`) {
		t.Errorf("no rule of Beckon's comes last:\n%s", got)
	}
	if s.remove(Opencode()); s.read(commented) != own {
		t.Errorf("the person's own rule is gone:\n%s", s.read(commented))
	}
}

func TestTheHarnessesFileComesBackByteForByte(t *testing.T) {
	const path = ".dsh/cordis.patch.yml"
	t.Setenv("DSH_HOME", "")
	for _, saved := range []string{"- id: other\n  disabled: true", "[]", ""} {
		s := newScratch(t)
		s.save(path, saved)
		s.add(DSH())
		if s.remove(DSH()); s.read(path) != saved {
			t.Errorf("%q came back as %q", saved, s.read(path))
		}
	}
}
