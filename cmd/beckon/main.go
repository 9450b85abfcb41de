// Beckon carries a coding agent's questions to its person, and the answers back.
package main

import (
	"os"

	"github.com/beckon/beckon/internal/cli"
)

func main() { os.Exit(cli.Main()) }
