package plugin

import (
	_ "embed"
	"encoding/json"
	"strings"
)

//go:embed client.mjs
var client string

// The lines that Script replaces.
const (
	importLine = "import { Beckon } from '../../source/plugin/client.mjs'\n"
	launchLine = "const LAUNCH = { binary: 'beckon' }\n"
)

// Script returns a JavaScript plugin as one file: the client takes the place
// of its import, and starts this binary with these variables added.
func Script(binary string, env map[string]string, code string) string {
	launch, _ := json.Marshal(map[string]any{"binary": binary, "env": env}) // only strings
	inlined := strings.NewReplacer(launchLine, "const LAUNCH = "+string(launch)+"\n", "export class", "class").Replace(client)
	return strings.Replace(code, importLine, "\n"+inlined, 1)
}
