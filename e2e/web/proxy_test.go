//go:build agents

package web_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"

	"github.com/beckon/beckon/e2e/internal/browser"
)

// proxy stands between the page and its daemon, under a path prefix and over plain HTTP, and can misbehave.
type proxy struct {
	stallReads  atomic.Bool                      // new listings and event streams hang
	refuse      atomic.Bool                      // the API is not reached
	loseVerdict atomic.Bool                      // an answer reaches the daemon, but its response is lost
	rewrite     atomic.Pointer[strings.Replacer] // edits listings
	address     string
}

func (d *desk) newProxy() *proxy {
	p := new(proxy)
	target := d.address()
	forward := &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: p.modify,
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	mux := http.NewServeMux()
	mux.Handle("/tools/beckon/", http.StripPrefix("/tools/beckon", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch api := strings.HasPrefix(r.URL.Path, "/v1/"); {
		case api && p.refuse.Load():
			w.WriteHeader(http.StatusBadGateway)
		case api && r.Method == http.MethodGet && p.stallReads.Load():
			<-r.Context().Done()
		default:
			forward.ServeHTTP(w, r)
		}
	})))
	server := httptest.NewServer(mux)
	d.t.Cleanup(func() {
		d.Close() // or the server would wait for its stream
		server.Close()
	})
	_, token, _ := strings.Cut(browser.Address(d.m), "#")
	p.address = strings.Replace(server.URL, "127.0.0.1", browser.Host, 1) + "/tools/beckon/#" + token
	return p
}

func (p *proxy) modify(response *http.Response) error {
	path := response.Request.URL.Path
	if strings.HasSuffix(path, "/answer") && p.loseVerdict.Load() {
		return io.ErrUnexpectedEOF
	}
	rewrite := p.rewrite.Load()
	if rewrite == nil || path != "/v1/questions" {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	response.Header.Del("Content-Length")
	response.Body = io.NopCloser(strings.NewReader(rewrite.Replace(string(body))))
	return err
}

// openCutOff opens the page through a proxy, and lets the stream die unnoticed
// until the page's watchdog gives it up. Answers still get through.
func (d *desk) openCutOff() *proxy {
	const watchdog = 45_000
	p := d.newProxy()
	d.holdTimers(watchdog)
	d.Go(p.address)
	d.AwaitStatus("live")
	p.stallReads.Store(true)
	d.do("fireHeldTimers()")
	d.AwaitStatus("lost")
	return p
}
