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

	"github.com/beckon/beckon/internal/config"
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

func listenTCP(web config.Web) (listener net.Listener, pageURL string, err error) {
	listener, err = net.Listen("tcp", cmp.Or(web.Listen, config.DefaultListen))
	if web.Listen == "" && errors.Is(err, syscall.EADDRINUSE) {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, "", fmt.Errorf("web.listen: %w", err)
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
			return nil, "", errors.Join(fmt.Errorf("web.tls_cert and web.tls_key: %w", err), listener.Close())
		}
		listener, scheme = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), "https://"
	}
	return listener, cmp.Or(web.URL, scheme+net.JoinHostPort(host, strconv.Itoa(addr.Port))), nil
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
