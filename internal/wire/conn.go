package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/config"
)

// The ways in which a call gets no verdict.
var (
	// ErrUnreachable means that no daemon took the call, so it changed nothing.
	ErrUnreachable = errors.New("cannot reach Beckon")
	// ErrInterrupted means that the call may or may not have taken effect.
	ErrInterrupted = errors.New("lost the connection to Beckon")
)

// Address says how to reach a daemon: by Socket, or by URL with Token.
type Address struct {
	Socket    string
	URL       string
	Token     string
	CA        string // a PEM file with the only certificates to trust
	PlainHTTP bool   // allow http:// beyond loopback
}

// AddressFromEnv returns the daemon that BECKON_URL names, or else the one in Beckon's home.
func AddressFromEnv() (Address, error) {
	if remote := os.Getenv("BECKON_URL"); remote != "" {
		plain, _ := strconv.ParseBool(os.Getenv("BECKON_PLAIN_HTTP"))
		return Address{URL: remote, Token: os.Getenv("BECKON_TOKEN"), CA: os.Getenv("BECKON_CA"), PlainHTTP: plain}, nil
	}
	home, err := config.FindHome()
	return Address{Socket: home.Socket()}, err
}

// HubAddress returns the daemon that a [hub] table names.
func HubAddress(hub config.Hub) Address {
	return Address{URL: hub.URL, Token: hub.Token, CA: hub.CA, PlainHTTP: hub.PlainHTTP}
}

// Conn makes calls to one daemon. It is safe for concurrent use.
type Conn struct {
	addr   Address
	base   string
	client *http.Client
}

const dialTimeout = 5 * time.Second

// Connect checks the address and returns a Conn. It dials nothing yet.
func Connect(addr Address) (*Conn, error) {
	addr.Token = strings.TrimSpace(addr.Token)
	transport := &http.Transport{MaxIdleConnsPerHost: 8, TLSHandshakeTimeout: dialTimeout}
	c := &Conn{addr: addr, base: strings.TrimRight(strings.TrimSpace(addr.URL), "/"), client: &http.Client{
		Transport: transport,
		// A redirect could lead the token somewhere less safe.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	dialer := &net.Dialer{Timeout: dialTimeout}
	if addr.URL == "" {
		c.base = "http://beckon"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", addr.Socket)
		}
		return c, nil
	}
	u, err := url.Parse(c.base)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the daemon's URL must begin with https:// or http://")
	case u.Scheme == "http" && !config.Loopback(u.Hostname()) && !addr.PlainHTTP:
		return nil, fmt.Errorf("%s would carry the token in the clear: use https://, or if something else protects the traffic, BECKON_PLAIN_HTTP=true (in set-up, --plain-http)", c.base)
	case addr.Token == "":
		return nil, fmt.Errorf("%s needs a token: set BECKON_TOKEN", c.base)
	}
	transport.DialContext, transport.Proxy = dialer.DialContext, http.ProxyFromEnvironment
	if addr.CA != "" {
		transport.TLSClientConfig, err = trustOnly(addr.CA)
	}
	return c, err
}

// ConnectFromEnv connects to the daemon that the environment names.
func ConnectFromEnv() (*Conn, error) {
	addr, err := AddressFromEnv()
	if err != nil {
		return nil, err
	}
	return Connect(addr)
}

func trustOnly(path string) (*tls.Config, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the certificate to trust: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// Close drops the connections that are not in use.
func (c *Conn) Close() { c.client.CloseIdleConnections() }

// Call makes one request, with in as its JSON body, and reads the response
// into out; either may be nil. A definite no is a [question.Refusal].
func (c *Conn) Call(ctx context.Context, method, path string, in, out any) error {
	body, err := c.Open(ctx, method, path, in)
	if err != nil {
		return err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return c.explain(ctx, err)
	}
	if out == nil {
		return nil
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("%s does not answer like Beckon: %w", c.base, err)
	}
	return nil
}

// briefWait is far longer than a daemon that works takes over a call that waits for nobody.
const briefWait = 30 * time.Second

var errSilent = fmt.Errorf("%w: it took the call, and has not answered in 30 seconds", ErrInterrupted)

// Brief is Call for a request that waits for no person, and so gives up on a daemon that hangs.
func (c *Conn) Brief(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, briefWait, errSilent)
	defer cancel()
	return c.Call(ctx, method, path, in, out)
}

// Open is Call for a response that the caller reads and closes itself.
func (c *Conn) Open(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if in != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(in); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, &body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.addr.URL != "" {
		req.Header.Set("Authorization", "Bearer "+c.addr.Token)
	}
	resp, err := c.client.Do(req)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	if resp.StatusCode/100 == 2 {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	return nil, c.failure(resp)
}

func (c *Conn) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%w at %s: %w", ErrUnreachable, c.base, err)
	}
	op, ok := errors.AsType[*net.OpError](err)
	switch {
	case !ok || op.Op != "dial":
		return fmt.Errorf("%w: %w", ErrInterrupted, err)
	case c.addr.URL != "":
		return fmt.Errorf("%w at %s: %w", ErrUnreachable, c.base, op.Err)
	}
	return fmt.Errorf("%w at %s (%w); start it with `beckon serve`", ErrUnreachable, c.addr.Socket, op.Err)
}

func (c *Conn) failure(resp *http.Response) error {
	var failure Failure
	err := json.NewDecoder(resp.Body).Decode(&failure)
	switch ours := err == nil && failure.Error != nil; {
	case !ours && resp.StatusCode >= 500: // a proxy, with the daemon away
		return fmt.Errorf("%w: %s answers %s", ErrInterrupted, c.base, resp.Status)
	case !ours:
		return fmt.Errorf("%s does not answer like Beckon: %s", c.base, resp.Status)
	case failure.Error.Reason == Stopping:
		return fmt.Errorf("%w: %s", ErrInterrupted, failure.Error.Message)
	case failure.Error.Reason == Failed:
		return errors.New(failure.Error.Message)
	}
	return failure.Error
}
