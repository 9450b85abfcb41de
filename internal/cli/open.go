package cli

import (
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"runtime"

	"github.com/google/renameio/v2"
	"github.com/mdp/qrterminal/v3"
	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/wire"
)

func openCommand() *cobra.Command {
	var printOnly, qr, rotate bool
	cmd := &cobra.Command{
		Use:   "open",
		Short: "Open the web inbox",
		Long: `Open the web inbox in your browser. Its address holds a token: whoever has that
can answer approvals, and so run commands as you.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var page wire.Page
			err := callDaemon(cmd.Context(), http.MethodGet, "/v1/page", nil, &page)
			if err == nil && qr && onlyLocal(page.URL) {
				err = errors.New("a phone cannot reach the inbox, whose address is on this machine only: set `url` under [web] in config.toml " +
					"to one that it can, such as the one that `tailscale serve` gives")
			}
			if err == nil && rotate {
				err = callDaemon(cmd.Context(), http.MethodPost, "/v1/page/rotate", nil, &page)
			}
			if err != nil {
				return err
			}
			out := outputOf(cmd)
			if qr {
				out.linef("Scan this with your phone to sign it in. Whoever scans it can allow commands as you.")
				qrterminal.GenerateHalfBlock(page.URL, qrterminal.L, out)
			}
			if printOnly {
				out.linef("%s", plain.Line(page.URL))
			}
			if qr || printOnly {
				return nil
			}
			if err := browse(page.URL); err != nil {
				return fmt.Errorf("cannot start a browser (%w): `beckon open --print` prints the address", err)
			}
			out.linef("Opening the inbox in your browser. If nothing appears, `beckon open --print` prints its address.")
			return nil
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the address instead")
	cmd.Flags().BoolVar(&qr, "qr", false, "show the address as a QR code instead, to sign a phone in")
	cmd.Flags().BoolVar(&rotate, "rotate", false, "replace the token first, signing every browser out")
	return cmd
}

// onlyLocal reports whether an address means another machine on every other device.
func onlyLocal(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

// browse hands the browser a private file that leads to the address, because
// every user of the machine can read a command line.
func browse(address string) error {
	home, err := config.FindHome()
	if err == nil {
		err = home.Create()
	}
	if err != nil {
		return err
	}
	page := fmt.Sprintf(`<!doctype html><meta charset="utf-8"><title>Beckon</title>
<meta http-equiv="refresh" content="0;url=%[1]s"><a href="%[1]s">Open the inbox</a>
`, html.EscapeString(address))
	path := home.File("open.html")
	if err := renameio.WriteFile(path, []byte(page), 0o600); err != nil {
		return err
	}
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	return exec.Command(opener, path).Start() // it may run for as long as the browser does
}
