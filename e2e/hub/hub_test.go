package hub_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

func answered(t *testing.T, asker *rig.Process, want string) {
	t.Helper()
	if got := asker.Wait(); got.Status != 0 || got.Stdout != want+"\n" {
		t.Errorf("the asker got %+v, want %q", got, want)
	}
}

func awaitOutput(m *rig.Machine, want string, args ...string) {
	m.T.Helper()
	rig.Eventually(m.T, func() error {
		if out := m.Run(args...); !strings.Contains(out, want) {
			return fmt.Errorf("beckon %v lacks %q:\n%s", args, want, out)
		}
		return nil
	})
}

func TestTheHubCatchesUpAfterACrash(t *testing.T) {
	t.Parallel()
	hub := rig.NewHub(t, "")
	laptop := hub.Enrol("laptop")
	hub.Proxy.Delay(20 * time.Millisecond)
	before := laptop.Start("ask", "Before?")
	first := hub.AwaitOpen(1)[0].ID

	hub.Kill()
	laptop.Run("answer", first, "locally")
	answered(t, before, "locally")
	meanwhile := laptop.Start("ask", "Meanwhile?")
	second := laptop.AwaitOpen(1)[0].ID
	awaitOutput(laptop, "✗ hub", "status")

	hub.Serve()
	if q := hub.AwaitState(first, question.Delivered); q.Answer.Custom != "locally" {
		t.Errorf("answer = %+v", q.Answer)
	}
	hub.AwaitState(second, question.Open)
	hub.Run("answer", second, "from the hub")
	answered(t, meanwhile, "from the hub")
	hub.AwaitState(second, question.Delivered)
}

func TestAnAnswerWaitsOutAStallAndMayLose(t *testing.T) {
	t.Parallel()
	hub := rig.NewHub(t, "")
	laptop := hub.Enrol("laptop")
	winner := laptop.Start("ask", "One?")
	hub.AwaitOpen(1)
	loser := laptop.Start("ask", "Two?")
	open := hub.AwaitOpen(2)

	resume := hub.Proxy.Stall()
	defer resume()
	for _, q := range open {
		if out := hub.Run("answer", q.ID, "hub"); !strings.Contains(out, "Waiting for laptop to confirm") {
			t.Errorf("the receipt is %q", out)
		}
	}
	laptop.Run("answer", open[1].ID, "desk")
	hub.Proxy.Cut()
	resume()
	answered(t, winner, "hub")
	answered(t, loser, "desk")
	if q := hub.AwaitState(open[1].ID, question.Delivered); q.Answer.Custom != "desk" || q.Note.Code != "proposal_lost" {
		t.Errorf("the hub shows %+v, %+v", q.Answer, q.Note)
	}
}

func TestEnrolmentOverTLS(t *testing.T) {
	t.Parallel()
	hub, laptop := rig.NewMachine(t), rig.NewMachine(t).Serve()
	writeCertificate(hub)
	hub.Configure("[web]\nlisten = \"127.0.0.1:0\"\ntls_cert = \"cert.pem\"\ntls_key = \"key.pem\"\n")
	address := "https://" + hub.Serve().PageURL().Host
	token := strings.TrimSpace(hub.Run("machine", "add", "笔记本"))
	setUp := func(token string, flags ...string) rig.Result {
		cmd := laptop.Command(rig.Binary(), append([]string{"setup", "hub", "--yes", "--url", address}, flags...)...)
		cmd.Stdin = strings.NewReader(token + "\r\n")
		return rig.Start(t, cmd).Wait()
	}
	ca := []string{"--ca", hub.BeckonHome + "/cert.pem"}
	for want, got := range map[string]rig.Result{"certificate": setUp(token), "token": setUp("bkm_wrong", ca...)} {
		if got.Status != 1 || !strings.Contains(got.Stderr, want) {
			t.Errorf("set-up gave %+v, want a failure about the %s", got, want)
		}
	}
	if got := setUp(token, ca...); got.Status != 0 {
		t.Fatalf("set-up gave %+v", got)
	}

	laptop.Start("ask", "Colour?")
	q := hub.AwaitOpen(1)[0]
	var machines []wire.Machine
	if err := json.Unmarshal([]byte(hub.Run("machine", "list", "--json")), &machines); err != nil || !machines[0].Connected || machines[0].Version == "" || q.Agent.Machine != "笔记本" {
		t.Errorf("machines = %+v (%v); the question is from %q", machines, err, q.Agent.Machine)
	}
	for _, name := range []string{"beckon.db", "beckon.db-wal"} {
		if data, err := os.ReadFile(hub.BeckonHome + "/" + name); err != nil || strings.Contains(string(data), token) {
			t.Errorf("%s holds the token, or cannot be read: %v", name, err)
		}
	}

	hub.Run("machine", "remove", "笔记本")
	hub.AwaitState(q.ID, question.Withdrawn)
	awaitOutput(laptop, "refuses this machine's token", "status")
	laptop.AwaitState(q.ID, question.Open)
}

// writeCertificate borrows the standard library's certificate for 127.0.0.1.
func writeCertificate(m *rig.Machine) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		m.T.Fatal(err)
	}
	m.WriteFile(m.BeckonHome+"/cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	m.WriteFile(m.BeckonHome+"/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestAJobWithNoDaemonAsksTheHub(t *testing.T) {
	t.Parallel()
	hub, job := rig.NewHub(t, ""), rig.NewMachine(t)
	job.Env = append(job.Env, "BECKON_URL="+hub.URL(), "BECKON_TOKEN="+hub.Token("ci"))
	asker := job.Start("ask", "Deploy?", "-o", "Yes", "-o", "No")
	q := hub.AwaitOpen(1)[0]
	if got := job.Start("answer", q.ID, "Yes").Wait(); got.Status != 1 || q.Agent.Machine != "ci" {
		t.Errorf("the job %q answered itself: %+v", q.Agent.Machine, got)
	}
	hub.Kill()
	hub.Serve()
	hub.Run("answer", q.ID, "No")
	answered(t, asker, "No")
	hub.AwaitState(q.ID, question.Delivered)

	cmd := job.Command(rig.Binary(), "mcp")
	requests, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	rig.Start(t, cmd)
	fmt.Fprintln(requests, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"job","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ask_user_question","arguments":{"questions":[{"question":"From MCP?"}]}}}`)
	q = hub.AwaitOpen(1)[0]
	requests.Close()
	hub.AwaitState(q.ID, question.Withdrawn)
}
