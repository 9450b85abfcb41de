package cli

import (
	"fmt"
	"html"
	"net/http"
	"os/exec"
	"runtime"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/wire"
)

func openCommand() *cobra.Command {
	var printOnly, rotate bool
	cmd := &cobra.Command{
		Use:   "open",
		Short: "Open the web inbox",
		Long: `Open the web inbox in your browser. Its address holds a token: whoever has that
can answer approvals, and so run commands as you.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			method, path := http.MethodGet, "/v1/page"
			if rotate {
				method, path = http.MethodPost, "/v1/page/rotate"
			}
			var page wire.Page
			if err := callDaemon(cmd.Context(), method, path, nil, &page); err != nil {
				return err
			}
			if printOnly {
				outputOf(cmd).linef("%s", plain.Line(page.URL))
				return nil
			}
			if err := browse(page.URL); err != nil {
				return fmt.Errorf("cannot start a browser (%w): `beckon open --print` prints the address", err)
			}
			outputOf(cmd).linef("Opening the inbox in your browser. If nothing appears, `beckon open --print` prints its address.")
			return nil
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the address instead")
	cmd.Flags().BoolVar(&rotate, "rotate", false, "replace the token first, signing every browser out")
	return cmd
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
