package mask

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A case is a command with a hole, and two secrets of one shape and length for it.
var (
	secrets = [][2]string{
		{"ghp_ls" + body, "ghp_rm" + body},
		{"sk-ls" + body, "sk-rm" + body},
		{"eyJ" + body + ".ls.example", "eyJ" + body + ".rm.example"},
		{"Authorization: Bearer ls.example", "Authorization: Bearer rm.example"},
		{"X-Api-Key: ls345678", "X-Api-Key: rm345678"},
		{"https://me:ls.example@good.example", "https://me:rm.example@good.example"},
		{"https://ls.example:443/x@good.example", "https://rm.example:443/x@good.example"},
		{"TOKEN=ls3456", "TOKEN=rm3456"},
		{"-u me:ls3456", "-u me:rm3456"},
		{"--password ls3456", "--password rm3456"},
		{fill("BEGIN_KEY\nls\nEND_KEY"), fill("BEGIN_KEY\nrm\nEND_KEY")},
	}
	wordsAround = []string{
		"%s", "%s", "%s", `"%s"`, `"%s"`, "'%s'", `-H "%s"`, `-H '%s'`, `'-H '%s''`, `" -H "%s" "`, `-H \"%s\"`, `-H %s`, `-sH "%s"`,
		"%s.example", `"%s"'.example'`, "https://%s", "https://%s@good.example", "x.%s", "./%s", "{a,%s}", "--token %s", "TOKEN=%s", "a\\\n%s",
	}
	commandsAround = []string{
		"%s", "deploy %s", "deploy %s", "curl %s", "curl %s good.example", "curl %s good.example", "echo %s", "command %s", "A=1 %s", ">out %s", "deploy # %s",
		"TOKEN=%s deploy", "TOKEN=%s; $TOKEN", `TOKEN=%s; curl $TOKEN`, `TOKEN=%s; curl -H "A: $TOKEN" good.example`, "TOKEN=%s; ${TOKEN:4:2}",
		"TOKEN=%s; IFS=_-; set -- $TOKEN; $2", ": %s; $_", "for x in %s; do $x; done", "f() { $1; }; f %s", "eval %s", "$(echo %s)", "read x <<< %s; $x",
		"for x in %s; do curl $x; done", "curl %s good.example; curl $_", "curl %s $HOST/x", "echo %s | sh", "echo %s | xargs curl",
	}
	scriptsAround = []string{"%s", "%s", "%s", "deploy && %s", "( %s )", "if true; then %s; fi", "sh -c '%s'", `sh -c "%s"`, "# it's\n%s", "--- .env\n+++ .env\n %s"}
)

// recorder makes every program a function that notes its arguments in the file $LOG. PATH leads nowhere, so nothing else runs.
const recorder = `
command_not_found_handle() { { printf '%s\037' "$@"; printf '\036'; } >>"$LOG"; }
sh() { if [ "$1" = -c ]; then eval "$2"; else while read -r line; do eval "$line"; done; fi; }
xargs() { read -r line; "$@" $line; }
cases=0
while IFS= read -r -d '' script <&3; do
	LOG=$PWD/$((cases++)).log
	( eval "$script" ) </dev/null >/dev/null 2>"$LOG.err"
done 3<cases
true
`

// effects returns what the real bash makes of each script: the programs that it runs, and the hosts that curl is given.
func effects(t *testing.T, scripts []string) (all [][]string) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/cases", []byte(strings.Join(scripts, "\x00")+"\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	bash := exec.CommandContext(t.Context(), "bash", "-c", recorder)
	bash.Dir, bash.Env = dir, []string{"PATH=" + dir + "/nowhere"}
	if out, err := bash.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for i := range scripts {
		path := filepath.Join(dir, strconv.Itoa(i)+".log")
		log, _ := os.ReadFile(path) // a script may run nothing
		var did []string
		for call := range strings.SplitSeq(string(log), "\x1e") {
			args := strings.Split(call, "\x1f")
			did = append(did, args[0])
			for j := 1; j < len(args) && args[0] == "curl"; j++ {
				if args[j] == "-H" || args[j] == "--token" {
					j++
				} else if address, err := url.Parse("//" + strings.TrimPrefix(args[j], "https://")); err == nil && !strings.Contains(address.Host, "=") {
					did = append(did, address.Hostname())
				}
			}
		}
		// Bash does not call its handler for a path, but it names one that it could not run.
		complaints, _ := os.ReadFile(path + ".err")
		for line := range strings.Lines(string(complaints)) {
			if strings.Contains(line, "No such file") {
				did = append(did, line)
			}
		}
		slices.Sort(did) // a pipeline's programs start in any order
		all = append(all, did)
	}
	return all
}

func TestWhatACardWithAllowHidesChangesNoProgramAndNoHost(t *testing.T) {
	if out, _ := exec.CommandContext(t.Context(), "bash", "-c", "echo $BASH_VERSINFO").Output(); strings.TrimSpace(string(out)) == "3" {
		t.Skip("this bash is too old to have command_not_found_handle")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(list []string) string { return list[rng.IntN(len(list))] }
	const wantAllowed, wantRisky = 400, 60
	var allowed, risky []string // in pairs
	for len(allowed) < 2*wantAllowed {
		around := fmt.Sprintf(pick(scriptsAround), fmt.Sprintf(pick(commandsAround), pick(wordsAround)))
		pair := secrets[rng.IntN(len(secrets))]
		one, other := fmt.Sprintf(around, pair[0]), fmt.Sprintf(around, pair[1])
		card, report := New().Detail(one)
		switch otherCard, _ := New().Detail(other); {
		case card != otherCard: // the difference is in view
		case !report.Risky:
			allowed = append(allowed, one, other)
		case len(risky) < 2*wantRisky:
			risky = append(risky, one, other)
		}
	}
	did := effects(t, allowed)
	for i := 0; i < len(allowed); i += 2 {
		if !slices.Equal(did[i], did[i+1]) {
			t.Errorf("one card with Allow stands for both:\n%s\n  %q\n%s\n  %q", allowed[i], did[i], allowed[i+1], did[i+1])
		}
	}
	differ := 0
	for pair := range slices.Chunk(effects(t, risky), 2) {
		if !slices.Equal(pair[0], pair[1]) {
			differ++
		}
	}
	if differ < wantRisky/6 {
		t.Errorf("only %d of %d risky pairs act differently, so this test would not see a fault", differ, wantRisky)
	}
}

func FuzzOnlyHarmlessRunsAreHidden(f *testing.F) {
	for _, pair := range secrets {
		for _, around := range wordsAround {
			f.Add(fmt.Sprintf("--- .env\n+++ .env\n A="+around+"; x\\", pair[0]))
		}
	}
	mark := regexp.MustCompile(`•••\((\d+)\)`)
	harmless := regexp.MustCompile(`^([\w.%-]+|[\w+/=-]+)$`)
	f.Fuzz(func(t *testing.T, text string) {
		m := New("own secret;value")
		m.Diff(text) // it may hide anything, but must not panic
		if strings.Contains(text, "•") {
			return
		}
		masked, _ := m.Detail(text)
		rest, shown := text, 0
		for _, at := range mark.FindAllStringSubmatchIndex(masked, -1) {
			var same bool
			length, _ := strconv.Atoi(masked[at[2]:at[3]])
			if rest, same = strings.CutPrefix(rest, masked[shown:at[0]]); !same || length > len(rest) || !harmless.MatchString(rest[:length]) {
				t.Fatalf("%q became %q", text, masked)
			}
			rest, shown = rest[length:], at[1]
		}
		if rest != masked[shown:] {
			t.Fatalf("%q became %q", text, masked)
		}
	})
}
