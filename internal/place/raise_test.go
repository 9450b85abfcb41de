package place

import (
	"strings"
	"testing"
)

func TestEachTerminalIsRaisedByItsOwnMeans(t *testing.T) {
	for environment, want := range map[string]string{
		"": "",
		"KITTY_WINDOW_ID=3 KITTY_LISTEN_ON=unix:@k WINDOWID=7 DISPLAY=:0": "kitty @ --to unix:@k focus-window --match id:3; xdotool windowactivate 7",
		"WEZTERM_PANE=0 __CFBundleIdentifier=com.github.wez.wezterm":      "wezterm cli activate-pane --pane-id 0; open -b com.github.wez.wezterm",
		"__CFBundleIdentifier=com.googlecode.iterm2":                      "osascript -e " + selectInITerm + " /dev/ttys001",
		"__CFBundleIdentifier=com.apple.Terminal":                         "osascript -e " + selectInTerminal + " /dev/ttys001",

		"KITTY_WINDOW_ID=3": "",
		"KITTY_WINDOW_ID=3 KITTY_LISTEN_ON=tcp:example.org:1": "",
		"WINDOWID=7 DISPLAY=example.org:0":                    "",
		"WINDOWID=--sync DISPLAY=:0":                          "",
		"WINDOWID=7 DISPLAY=:0 TERM_PROGRAM=vscode":           "",
		"__CFBundleIdentifier=org.example.other":              "",
	} {
		variables := map[string]string{}
		for variable := range strings.FieldsSeq(environment) {
			name, value, _ := strings.Cut(variable, "=")
			variables[name] = value
		}
		var got []string
		for _, args := range raiseCommands(func(name string) string { return variables[name] }, "/dev/ttys001") {
			got = append(got, strings.Join(args, " "))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", environment, got, want)
		}
	}
}
