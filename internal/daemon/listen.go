package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"time"
)

// listenSocket replaces any socket at path: with the home locked, that is a stale one.
func listenSocket(path string) (net.Listener, error) {
	if limit := len(syscall.RawSockaddrUnix{}.Path) - 1; len(path) > limit {
		return nil, fmt.Errorf("%s is longer than the %d bytes that a socket's path may have: set BECKON_HOME to a shorter one", path, limit)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// sparePortKey names the port that was chosen when the usual one was taken. A page that is open there survives a restart.
const sparePortKey = "spare_port"

// listenTCP opens the page's port, and works out its address.
func (d *daemon) listenTCP(ctx context.Context, usual string) (net.Listener, error) {
	web := d.Config.Web
	listener, err := net.Listen("tcp", cmp.Or(web.Listen, usual))
	if web.Listen == "" && errors.Is(err, syscall.EADDRINUSE) {
		listener, err = d.listenSpare(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("web.listen: %w", err)
	}
	addr := listener.Addr().(*net.TCPAddr)
	host := addr.IP.String()
	if addr.IP.IsUnspecified() {
		host = "localhost"
	}
	scheme := "http://"
	if web.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(web.TLSCert, web.TLSKey)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("web.tls_cert and web.tls_key: %w", err), listener.Close())
		}
		listener, scheme = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), "https://"
	}
	d.listenURL = scheme + net.JoinHostPort(host, strconv.Itoa(addr.Port))
	return listener, nil
}

// pageURL returns where people reach the web inbox.
func (d *daemon) pageURL() string { return cmp.Or(d.config().Web.URL, d.listenURL) }

func (d *daemon) listenSpare(ctx context.Context) (net.Listener, error) {
	if stored, _ := d.db.Settings(ctx, sparePortKey); stored[""] != "" { // any port will do
		if listener, err := net.Listen("tcp", "127.0.0.1:"+stored[""]); err == nil {
			return listener, nil
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if err := d.db.SetSetting(ctx, sparePortKey, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)); err != nil {
		d.Log.Warn("the page's port may change at the next start", "error", err)
	}
	return listener, nil
}

// stopWait is how long responses in flight may take once the daemon stops.
const stopWait = time.Second

func (d *daemon) serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWait)
	defer cancel()
	_ = server.Shutdown(stopping) // what is still in flight is cut off below
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return errors.Join(err, server.Close())
	}
	return server.Close()
}
