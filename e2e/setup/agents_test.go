//go:build agents

package setup_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

const (
	toolArguments = `{"questions":[{"id":"db","question":"Which database?","options":[{"label":"Postgres"},{"label":"SQLite"}]}]}`
	toolResult    = `{"answers":[{"id":"db","selected":["SQLite"]}]}`

	opencodeSettings = `{
	"$schema": "https://opencode.ai/config.json",
	"model": "rig/scripted", // on loopback
	"autoupdate": false,
	"provider": { "rig": {
		"npm": "@ai-sdk/openai-compatible",
		"options": { "baseURL": "%s/v1", "apiKey": "dummy" },
		"models": { "scripted": {} },
	} },
}
`
)

// withSystemPrograms adds Node, tmux and the system's programs to the desk's PATH, after its stand-ins.
func (d *desk) withSystemPrograms() {
	tmux, err := exec.LookPath("tmux")
	if err != nil {
		d.T.Fatal(err)
	}
	node := rig.Tool(d.T, "node", "node")
	d.setenv("PATH", strings.Join([]string{d.Home + "/bin", filepath.Dir(rig.Binary()), filepath.Dir(node), filepath.Dir(tmux), "/usr/bin", "/bin"}, ":"))
}

// install puts a real agent on the PATH.
func (d *desk) install(folder, program string) {
	link := d.Home + "/bin/" + program
	if err := os.Symlink(rig.Tool(d.T, folder, program), link); err != nil {
		d.T.Fatal(err)
	}
}

func (d *desk) moveBeckonHome(name string) string {
	moved := d.Home + "/" + name
	err := os.Rename(d.BeckonHome, moved)
	if err == nil {
		d.Client, err = client.New(client.Options{Socket: moved + "/beckon.sock"})
	}
	if err != nil {
		d.T.Fatal(err)
	}
	d.T.Cleanup(d.Client.Close)
	d.BeckonHome = moved
	d.setenv("BECKON_HOME", moved)
	return moved
}

// answer settles the one open question of an agent, and waits for the agent's receipt.
func (d *desk) answer(t *testing.T, agent string, kind question.Kind, reply string) {
	t.Helper()
	var asked question.Question
	rig.Eventually(t, func() error {
		for _, asked = range d.Questions(question.Open) {
			if asked.Agent.Kind == agent && asked.Kind == kind {
				return nil
			}
		}
		return fmt.Errorf("%s has no open %s", agent, kind)
	})
	if asked.Agent.Dir != d.Project {
		t.Errorf("%s asks from %q", agent, asked.Agent.Dir)
	}
	d.Run("answer", asked.ID, reply)
	d.AwaitState(asked.ID, question.Delivered)
}

// Nothing but `setup --yes` connects the agents, to a home that only their entries name.
func TestSetupAndServeAreAllItTakes(t *testing.T) {
	d := newDesk(t)
	d.withSystemPrograms()
	models := map[string]*model.Hosts{"claude": model.NewHosts(t), "gemini": model.NewHosts(t), "opencode": model.NewHosts(t)}
	codexModel := model.NewResponses(t)
	claude, codex := d.Claude(models["claude"].URL), d.Codex("0.177.3", codexModel.URL, "")
	d.install("claude-2.1.358", "claude")
	d.install("codex-0.177.3", "codex")
	d.install("gemini-0.72.0", "gemini")
	gemini, opencode := d.Gemini(models["gemini"].URL), d.Opencode("1.19.5", models["opencode"].URL)
	// The files already have what Claude Code and Codex would add at their first start.
	d.WriteFile(d.Home+"/"+claudeFile, "{\r\n  \"hooks\": {},\r\n  \"skipDangerousModePermissionPrompt\": true\r\n}")
	d.WriteFile(d.Home+"/"+codexFile, strings.Replace(d.read(codexFile), "[tui]\n", "[tui]\nscreen_reader_detection_done = true\n", 1))
	d.WriteFile(d.Home+"/"+opencodeFile, fmt.Sprintf(opencodeSettings, models["opencode"].URL))
	files := func() []string {
		codexSettings, _, _ := strings.Cut(d.read(codexFile), "\n[hooks.state]") // Codex's own note that the person trusts the hook
		return []string{d.read(claudeFile), codexSettings, d.read(geminiFile), d.read(opencodeFile)}
	}
	before := files()

	elsewhere := d.moveBeckonHome("state dir")
	d.expect(0, "setup --yes", "", "Found claude, codex, gemini, opencode.")
	d.Serve()
	d.setenv("BECKON_HOME", "")
	receipts := map[string]chan struct{}{} // a run that ends kills its MCP servers, and a real model is never this quick
	headless := func(name string, cmd *exec.Cmd) *rig.Process {
		receipts[name] = make(chan struct{})
		models[name].Scene("ask", model.Use("ask_user_question", toolArguments), model.HostStep{Text: "Done.", Hold: receipts[name]})
		// The model is the proxy too, so that nothing is addressed beyond loopback.
		cmd.Env = append(cmd.Env, "HTTPS_PROXY="+models[name].URL, "NO_PROXY=127.0.0.1", "PWD="+d.Project)
		process := rig.Start(t, cmd)
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("%s:\n%s%s", name, &process.Stdout, &process.Stderr)
			}
		})
		return process
	}
	running := map[string]*rig.Process{
		"gemini":   headless("gemini", gemini.Command("-p", "play ask")),
		"opencode": headless("opencode", d.Command(opencode.Program, "run", "play ask")),
	}
	tmux := d.Tmux()
	codex.StartServer()
	codexPane, claudePane := codex.Open(tmux), claude.Open(tmux, "--permission-mode", "default")
	d.setenv("BECKON_HOME", elsewhere)

	codexPane.Submit("Set up")
	thread := codexModel.Thread("Set up")
	call := thread.Call("mcp__beckon.ask_user_question", json.RawMessage(toolArguments))
	d.answer(t, "codex", question.KindQuestion, "SQLite")
	if got := thread.AwaitOutput(call); !strings.Contains(got, toolResult) {
		t.Errorf("Codex's model received %s", got)
	}
	d.playClaude(t, models["claude"], claudePane)
	for name, process := range running {
		d.answer(t, name, question.KindQuestion, "SQLite")
		close(receipts[name])
		if got := models[name].AwaitResults(1)[0].Text; !strings.Contains(strings.ReplaceAll(got, `\"`, `"`), toolResult) {
			t.Errorf("%s's model received %s", name, got)
		}
		if result := process.Wait(); result.Status != 0 {
			t.Errorf("%s: %+v", name, result)
		}
	}

	d.expect(0, "doctor", "", "✓ claude 2.1.358", "✓ codex 0.177.3: 1 running; reached by", "✓ tmux")
	d.expect(0, "setup --remove --yes", "")
	if diff := cmp.Diff(before, files()); diff != "" {
		t.Errorf("after --remove (-before +after):\n%s", diff)
	}
}

func (d *desk) playClaude(t *testing.T, llm *model.Hosts, pane *rig.Pane) {
	t.Helper()
	llm.Scene("all",
		model.Use("AskUserQuestion", `{"questions":[{"question":"Which database?","header":"Database","multiSelect":false,
			"options":[{"label":"Postgres","description":"A server"},{"label":"SQLite","description":"A file"}]}]}`),
		model.Use("Bash", `{"command":"touch made.txt"}`),
		model.Use("EnterPlanMode", `{}`),
	)
	llm.Scene("plan", model.Use("ExitPlanMode", `{}`))
	pane.Submit("play all")
	d.answer(t, "claude", question.KindQuestion, "SQLite")
	d.answer(t, "claude", question.KindApproval, "Allow")
	pane.Await("MODEL SAW")
	d.WriteFile(d.ClaudePlanFile(), "1. Add the table\n")
	pane.Submit("play plan")
	d.answer(t, "claude", question.KindPlan, "Approve")
	results := llm.AwaitResults(4)
	if _, err := os.Stat(d.Project + "/made.txt"); err != nil || !strings.Contains(results[0].Text, "SQLite") || !strings.Contains(results[3].Text, "approved") {
		t.Errorf("%v; Claude Code's model received %+v", err, results)
	}
}

// converse gives each reply once its prompt is the last thing on the screen.
func converse(t *testing.T, pane *rig.Pane, promptsAndReplies ...string) {
	t.Helper()
	for step := range slices.Chunk(promptsAndReplies, 2) {
		rig.Eventually(t, func() error {
			screen := strings.TrimSpace(pane.Screen("-J"))
			if last := screen[strings.LastIndexByte(screen, '\n')+1:]; !strings.HasPrefix(last, step[0]) || !strings.ContainsAny(last[len(last)-1:], "]:") {
				return fmt.Errorf("the last line is %q, want the prompt %q", last, step[0])
			}
			return nil
		})
		before := pane.Screen("-S", "-")
		pane.Keys(step[1], "Enter")
		rig.Eventually(t, func() error {
			if pane.Screen("-S", "-") == before {
				return fmt.Errorf("the reply to %q was not taken", step[0])
			}
			return nil
		})
	}
}

func TestWalkThroughAtATerminal(t *testing.T) {
	d := newDesk(t)
	d.withSystemPrograms()
	d.script("claude", "echo 2.1.358")
	tmux := d.Tmux()
	pane := tmux.Open(nil, rig.Binary(), "setup")
	pane.Await("Connect Claude Code?")
	if screen := pane.Screen("-S", "-"); strings.Contains(screen, `"hooks"`) || !strings.Contains(screen, "~/"+claudeFile) {
		t.Errorf("it should name the file, and show no JSON unasked:\n%s", screen)
	}
	converse(t, pane, "Connect Claude Code?", "d", "Connect Claude Code?", "", "Start Beckon now", "n", "A chat to answer from", "9", "A chat to answer from", "")
	pane.Await("/#token=")
	d.Run("answer", d.AwaitOpen(1)[0].ID, "2")
	pane.Await("checks all of this")
	for _, want := range []string{`"PermissionRequest"`, "Type its number or its name", `answered "Loud and clear"`, "Start Beckon with `beckon serve`", "Restart the agents"} {
		if screen := strings.Join(strings.Fields(pane.Screen("-S", "-")), " "); !strings.Contains(screen, want) {
			t.Errorf("no %q in:\n%s", want, screen)
		}
	}
}
