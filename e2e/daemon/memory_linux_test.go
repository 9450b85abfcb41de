package daemon_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func wantUnder100MiB(m *rig.Machine, when string) {
	m.T.Helper()
	peak := measure.PeakMiB(m.T, m.Daemon.Cmd.Process.Pid)
	if m.T.Logf("%s: at most %.0f MiB", when, peak); peak >= 100 && !rig.Racing {
		m.T.Fail()
	}
}

func TestSmallEntriesCannotSwellTheDaemon(t *testing.T) {
	t.Parallel()
	hub := rig.NewHub(t, "")
	token := hub.Token("laptop")
	list := func(n int, entry string) string { return "[" + strings.Repeat(entry+",", n) + entry + "]" }
	for _, size := range []int{1 << 20, 7 << 20} {
		flat, nested := list(size/3, "{}"), list(size/12_000, `{"options":`+list(2000, "{}")+`,"history":`+list(2000, "{}")+`}`)
		for route, body := range map[string][]string{
			"/v1/asks":             {`{"questions":` + flat + `}`, `{"QUESTIONS":` + nested + `}`},
			"/v1/reports":          {`{"reports":` + flat + `}`},
			"/v1/marks":            {`{"ids":` + list(size/3, `""`) + `}`},
			"/v1/uplink/questions": {`{"questions":` + flat + `}`, `{"questions":` + nested + `}`, `{"agents":` + flat + `}`},
		} {
			for _, body := range body {
				req, err := http.NewRequest(http.MethodPost, hub.URL()+route, strings.NewReader(body))
				check(t, err)
				req.Header.Set("Authorization", "Bearer "+token)
				resp, err := http.DefaultClient.Do(req)
				check(t, err)
				if resp.Body.Close(); resp.StatusCode != http.StatusRequestEntityTooLarge {
					t.Errorf("%s %.30s: %s", route, body, resp.Status)
				}
			}
		}
		wantUnder100MiB(hub.Machine, fmt.Sprintf("after bodies of %d MiB", size>>20))
	}
}

func TestLargeAsksAndDeafFollowersStaySmall(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t).Serve()
	var revs []int64
	for i := range 60 {
		raised, err := m.Client.Raise(t.Context(), question.Ask{
			Agent: question.Agent{Kind: "test", Session: "s"}, Key: fmt.Sprint(i), Source: "test", Kind: question.KindPlan,
			Prompts: []question.Prompt{{Question: "Go ahead?", Detail: strings.Repeat("Step. ", question.MaxAskBytes/6-10)}},
		})
		check(t, err)
		revs = append(revs, raised[0].Rev)
	}
	for i := range 40 {
		conn, err := net.Dial("unix", m.BeckonHome+"/beckon.sock")
		check(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "GET /v1/events?since=%d HTTP/1.1\r\nHost: beckon\r\n\r\n", revs[i%10])
		_, err = conn.Read(make([]byte, 1))
		check(t, err)
	}
	m.Run("agents")
	wantUnder100MiB(m, "with 60 asks of 1 MiB and 40 followers that do not read")
	m.Daemon.Kill()
	m.Serve().Run("status")
	m.Run("agents")
	wantUnder100MiB(m, "after a restart")
}
