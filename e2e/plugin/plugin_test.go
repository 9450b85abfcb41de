// Package plugin_test speaks to `beckon plugin` as code inside an agent does.
package plugin_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	agent  = `"agent":{"kind":"toy","session":"one"}`
	colour = `"questions":[{"id":"c","question":"Colour?","options":[{"label":"Red"},{"label":"Blue"}]}]`
	blue   = `"answers":[{"id":"c","selected":["Blue"],"options":[1]}]`
)

// process is a running command with its stdin open.
type process struct {
	*rig.Process
	t       testing.TB
	in      io.WriteCloser
	out     *os.File
	replies *bufio.Reader
}

func start(m *rig.Machine, args ...string) *process {
	cmd := m.Command(rig.Binary(), args...)
	in, err := cmd.StdinPipe()
	if err != nil {
		m.T.Fatal(err)
	}
	out, stdout, err := os.Pipe()
	if err != nil {
		m.T.Fatal(err)
	}
	defer stdout.Close()
	m.T.Cleanup(func() { out.Close() })
	cmd.Stdout = stdout
	return &process{rig.Start(m.T, cmd), m.T, in, out, bufio.NewReader(out)}
}

func (p *process) send(members string, args ...any) *process {
	fmt.Fprintf(p.in, "{"+members+","+agent+"}\n", args...)
	return p
}

// once runs one line with stdin closed.
func once(m *rig.Machine, members string, args ...any) *process {
	p := start(m, "plugin").send(members, args...)
	p.in.Close()
	return p
}

func (p *process) want(parts ...string) {
	p.t.Helper()
	_ = p.out.SetReadDeadline(time.Now().Add(rig.Patience))
	line, err := p.replies.ReadString('\n')
	for _, part := range parts {
		if !strings.Contains(line, part) {
			p.t.Fatalf("got %.300q, %v; want %s", line, err, part)
		}
	}
}

func awaitTurn(m *rig.Machine, text string) (turn question.Question) {
	m.T.Helper()
	rig.Eventually(m.T, func() (err error) {
		for turn, err = range m.Client.Find(m.T.Context(), client.Filter{States: []question.State{question.Open}, Turns: true}) {
			if err != nil || turn.Question == text {
				return err
			}
		}
		return fmt.Errorf("no turn says %q", text)
	})
	return turn
}

func awaitAgents(m *rig.Machine, want ...question.AgentState) {
	m.T.Helper()
	rig.Eventually(m.T, func() error {
		agents, err := m.Client.Agents(m.T.Context())
		if err == nil && !slices.EqualFunc(agents, want, func(a question.AgentStatus, state question.AgentState) bool { return a.State == state }) {
			err = fmt.Errorf("the agents are %+v, want %v", agents, want)
		}
		return err
	})
}

// Printing an answer proves nothing: the agent may have moved on meanwhile.
func TestOnlyTheOutcomeSettlesAnAnswer(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	open := start(m, "plugin")
	for i, test := range []struct {
		outcome string
		want    question.State
	}{
		{`"taken"`, question.Delivered},
		{`"heard","answers":[{"selected":["Blue"]}]`, question.Delivered},
		{`"heard","answers":[{"options":[0]}]`, question.Elsewhere},
		{`"elsewhere"`, question.Elsewhere},
		{`"changed"`, question.Unconfirmed},
		{`"ended"`, question.Unconfirmed},
		{`"dropped"`, question.Undelivered},
	} {
		for way, send := range map[string]func(string, ...any) *process{
			"open":   open.send,
			"closed": func(members string, args ...any) *process { return once(m, members, args...) },
		} {
			key := fmt.Sprint(way, i)
			p := send(`"type":"ask","key":%q,%s`, key, colour)
			q := m.AwaitOpen(1)[0]
			m.Run("answer", q.ID, "Blue")
			p.want(`{"type":"answer","key":"` + key + `",` + blue + "}")
			m.AwaitState(q.ID, question.Answered)
			send(`"type":"outcome","key":%q,"outcome":%s`, key, test.outcome)
			m.AwaitState(q.ID, test.want)
		}
	}
}

func TestWithStdinClosed(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	once(m, `"type":"agent","state":"working"`).Wait()
	awaitAgents(m, question.AgentWorking)

	t.Log("the keyboard wins")
	p := once(m, `"type":"ask","key":"a",%s`, colour)
	q := m.AwaitOpen(1)[0]
	once(m, `"type":"outcome","key":"a","outcome":"elsewhere","answers":[{"selected":["Red","and green"]}]`)
	want := &question.Answer{Options: []int{0}, Selected: []string{"Red"}, Custom: "and green", By: "terminal"}
	if diff := cmp.Diff(want, m.AwaitState(q.ID, question.Elsewhere).Answer); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	p.want(`"closed"`)
	p.Wait()

	t.Log("a turn refuses the agent's commands, and SIGTERM withdraws it")
	p = once(m, `"type":"turn","key":"b","error":"Out of credit","commands":"/"`)
	q = awaitTurn(m, "Out of credit")
	if result := m.Start("answer", q.ID, "/clear").Wait(); result.Status != 1 {
		t.Errorf("a command got %+v", result)
	}
	if err := p.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	p.Wait()
	if now, err := m.Client.Get(t.Context(), q.ID); err == nil && now.State != question.Withdrawn {
		t.Errorf("the turn is %+v", now)
	}
	awaitAgents(m, question.AgentFailed)
}

func TestWithTheDaemonDown(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t)
	once(m, `"type":"agent","state":"working"`).Wait()
	p := start(m, "plugin").send(`"type":"agent","state":"working"`).send(`"type":"ask","key":"shown","on_screen":true,%s`, colour)
	p.send(`"type":"ask","key":"unseen",%s`, colour).want(`"closed","key":"unseen"`, "cannot reach Beckon")
	m.Serve()
	q := m.AwaitOpen(1)[0]
	m.Run("answer", q.ID, "Blue")
	p.want(`"answer","key":"shown"`)

	m.Daemon.Kill()
	p.send(`"type":"outcome","key":"shown","outcome":"taken"`)
	m.Serve().AwaitState(q.ID, question.Delivered)
	awaitAgents(m, question.AgentWorking)
}

func TestADeadline(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	p := start(m, "plugin").send(`"type":"ask","key":"late","timeout":"1ms",%s`, colour)
	p.want(`{"type":"answer","key":"late","answers":[{"id":"c","selected":[]}]}`)

	t.Log("it holds with the daemon gone")
	p.send(`"type":"ask","key":"unheard","timeout":"5s",%s`, colour)
	rig.Eventually(t, func() error {
		if n := len(m.Questions()); n < 2 {
			return fmt.Errorf("%d questions", n)
		}
		return nil
	})
	m.Daemon.Kill()
	p.want(`"key":"unheard"`)

	t.Log("and while it is not known whether the daemon took the ask")
	m.Env = append(m.Env, "BECKON_URL=http://"+rig.NewProxy(t).Addr, "BECKON_TOKEN=any")
	start(m, "plugin").send(`"type":"ask","key":"unsure","timeout":"1s",%s`, colour).want(`"closed","key":"unsure"`)
}

func TestBadLinesAreNamedAndLoseNothing(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	p := start(m, "plugin")
	fmt.Fprint(p.in, "\uFEFF"+`{"type":"ask","key":"good",`+colour+","+agent+"}\r\n\r\n")
	for _, test := range []struct{ line, reply, cause string }{
		{`hello`, `"error"`, "not valid"},
		{`{"type":"asks"}`, `"error"`, "unknown type"},
		{`{"type":"agent","state":"asleep",` + agent + `}`, `"error"`, "unknown state"},
		{`{"type":"outcome","key":"good","outcome":"won"}`, `"error"`, "unknown outcome"},
		{`{"type":"ask","key":"k",` + colour + `}`, `"closed","key":"k"`, "kind and session"},
		{`{"type":"ask","key":"k","questions":[],` + agent + `}`, `"closed","key":"k"`, "nothing to ask"},
		{`{"type":"ask","key":"k","questions":7}`, `"closed","key":"k"`, "not valid"},
		{`{"type":"ask","key":"k","questions":[` + strings.Repeat("{},", 1<<20) + `{}]}`, `"closed","key":"k"`, "too many entries"},
		{`{"type":"turn","key":"k","message":"` + strings.Repeat("x", 9<<20) + `"}`, `"closed","key":"k"`, "limit of 1 MiB"},
	} {
		fmt.Fprintln(p.in, test.line)
		p.want(`{"type":`+test.reply, test.cause)
	}
	m.Run("answer", m.AwaitOpen(1)[0].ID, "Blue")
	p.want(`"key":"good"`, blue)
}

// The plugin that the first release installed in DeepSeek Harness speaks these lines.
func TestHookDSH(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	for verdict, want := range map[string]question.State{
		`{"verdict":"won"}`:       question.Delivered,
		`{"verdict":"cancelled"}`: question.Undelivered,
		``:                        question.Unconfirmed,
		`{"verdict":"won`:         question.Unconfirmed,
		`{"verdict":"lost","answers":[{"id":"q1","selected":["Blue"]}]}`: question.Elsewhere,
	} {
		p := start(m, "hook", "dsh")
		fmt.Fprintln(p.in, `{"session":"s","arguments":{"question":"Colour?","options":["Red","Blue"]}}`)
		q := m.AwaitOpen(1)[0]
		m.Run("answer", q.ID, "Red")
		p.want(`{"answers":[{"id":"q1","selected":["Red"]}]}`)
		fmt.Fprint(p.in, verdict)
		p.in.Close()
		if q = m.AwaitState(q.ID, want); want == question.Elsewhere && (q.Answer.By != "dsh" || !slices.Equal(q.Answer.Options, []int{1})) {
			t.Errorf("the answer is %+v", q.Answer)
		}
		p.Wait()
	}
	for line, cause := range map[string]string{
		"hello":                          "no request of Beckon's Harness plugin",
		`{"arguments":{"question":"?"}}`: "kind and session",
	} {
		p := start(m, "hook", "dsh")
		fmt.Fprintln(p.in, line)
		if p.want(`{"error":`, cause); p.Wait().Status != 1 {
			t.Errorf("%s did not fail", line)
		}
	}

	p := start(m, "hook", "dsh")
	fmt.Fprintln(p.in, `{"session":"s","approval":{"tool":"bash"},"arguments":{"command":"rm -r *","workdir":"/etc"}}`)
	if q := m.AwaitOpen(1)[0]; q.Detail != "command: rm -r *\nworkdir: /etc" {
		t.Errorf("the detail is %q", q.Detail)
	}
}

// BenchmarkTurn measures from a turn's line to its event, and from a reply to the plugin's reading it.
func BenchmarkTurn(b *testing.B) {
	m := rig.NewMachine(b).Serve()
	p := start(m, "plugin")
	turns := make(chan question.Question)
	go func() {
		for q, err := range m.Client.Watch(b.Context(), client.Watching{Turns: true}) {
			if err == nil && q.State == question.Open {
				turns <- q
			}
		}
	}()
	var toInbox, toAgent time.Duration
	for i := 0; b.Loop(); i++ {
		ended := time.Now()
		p.send(`"type":"turn","key":"%d","message":"Done."`, i)
		q := <-turns
		replied := time.Now()
		if _, err := m.Client.Answer(b.Context(), q.ID, question.Reply{Text: "Go on"}); err != nil {
			b.Fatal(err)
		}
		p.want("Go on")
		toInbox, toAgent = toInbox+replied.Sub(ended), toAgent+time.Since(replied)
		p.send(`"type":"outcome","key":"%d","outcome":"taken"`, i).send(`"type":"agent","state":"working"`)
		m.AwaitState(q.ID, question.Delivered)
	}
	b.ReportMetric(toInbox.Seconds()*1000/float64(b.N), "ms-to-inbox")
	b.ReportMetric(toAgent.Seconds()*1000/float64(b.N), "ms-to-agent")
}

func TestNothingIsAllowedThatWasNotSeen(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	const approval = `"type":"ask","kind":"approval","key":%q,"questions":[%s]`
	run := func(command string) string { return fmt.Sprintf(`{"question":"Run?","detail":%q}`, command) }
	once(m, approval, "two", run("ls")+","+run("rm -rf x")).want(`"closed"`, "one question")
	once(m, `"type":"ask","key":"shape","questions":[{"question":"Which?","options":["a"]}]`).want(`"closed"`, "where an object belongs")

	first := once(m, approval, "1", run("ls"))
	q := m.AwaitOpen(1)[0]
	if q.Agent.Dir != m.Project {
		t.Errorf("an agent that names no directory is in %q, where no route can keep it private", q.Agent.Dir)
	}
	once(m, approval, "1", run("rm -rf x")).want(`"closed"`, "used before")
	m.Run("answer", q.ID, "Allow")
	first.want(`"allow":true`)
	once(m, approval, "1", run("ls")).want(`"closed"`, "used before")

	once(m, approval+`,"arguments":null`, "none", `{"question":"Run?"}`)
	if q := m.AwaitOpen(1)[0]; !q.Incomplete {
		t.Errorf("an approval with no arguments can be allowed: %+v", q)
	}
}

func TestADialogThatCannotBeRelayedIsStillTold(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	p := start(m, "plugin")
	p.send(`"type":"ask","kind":"approval","key":"big","on_screen":true,"questions":[{"question":"Write?","detail":%q}]`, strings.Repeat("x", 2<<20))
	m.AwaitOpen(1)
	p.send(`"type":"ask","key":"blank","on_screen":true,"questions":[{"question":""}]`)
	if open := m.AwaitOpen(2); !open[0].Incomplete || len(open[1].Can) > 0 {
		t.Errorf("the long one is incomplete: %v; the blank one can %v", open[0].Incomplete, open[1].Can)
	}
}
