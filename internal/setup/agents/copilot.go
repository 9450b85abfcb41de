package agents

import (
	"context"
	"os"
	"path/filepath"

	"github.com/beckon/beckon/internal/agent/copilot"
	"github.com/beckon/beckon/internal/setup"
	"github.com/beckon/beckon/internal/setup/jsonedit"
	"github.com/beckon/beckon/internal/source/plugin"
)

const (
	// copilotFlag lets extensions load, and is narrower than "experimental".
	copilotFlag = "enabledFeatureFlags/EXTENSIONS"
	// copilotFlagNote, beside the extension, records that Beckon set the flag, and what it was.
	copilotFlagNote = "setting-before-beckon.txt"
)

// Copilot is `beckon setup copilot`.
func Copilot() setup.Target {
	return setup.Target{
		Name: "copilot", Title: "GitHub Copilot CLI", Short: "Connect GitHub Copilot CLI (experimental)", Kind: setup.Agent,
		Program: "copilot", Oldest: []setup.Release{"1.0.102"}, Route: "an extension",
		Purpose: "An extension relays Copilot CLI's approvals, questions, plans and stopped turns. GitHub calls extensions experimental, " +
			"so set-up turns on enabledFeatureFlags.EXTENSIONS in Copilot's settings if they are off.",
		Add: addCopilot, Remove: removeCopilot, Check: checkCopilot,
	}
}

func copilotPath(name ...string) string {
	return filepath.Join(append([]string{pathFrom("COPILOT_HOME", "~/.copilot")}, name...)...)
}

func copilotFiles(name, content string) setup.Files {
	return setup.Files{Dir: copilotPath("extensions"), Content: map[string]string{"beckon/" + name: content}}
}

// copilotSetting is the flag. Was is what Remove puts back: "false", or anything else for no flag.
func copilotSetting(was string) setup.Entry {
	return setup.Entry{
		Path: copilotPath("settings.json"), Blank: blankJSON,
		Add: func(text string) (string, error) {
			if err := (jsonedit.Syntax{Comments: true}).Check(text); err != nil {
				return "", err
			}
			return jsonedit.Set(text, copilotFlag, true)
		},
		Remove: func(text string) (string, error) {
			switch {
			case !value[bool](text, copilotFlag):
				return text, nil
			case was == "false":
				return jsonedit.Set(text, copilotFlag, false)
			}
			return jsonedit.Remove(text, copilotFlag)
		},
	}
}

func addCopilot(ctx context.Context, s *setup.Session) error {
	saved, _ := os.ReadFile(copilotPath("settings.json")) // AddEntry reports a file that cannot be read
	if flag := value[any](string(saved), copilotFlag); flag != true && !value[bool](string(saved), "experimental") {
		was := "absent"
		if flag == false {
			was = "false"
		}
		if _, err := s.AddEntry(ctx, copilotSetting(was)); err != nil {
			return err
		}
		if _, err := s.Install(ctx, copilotFiles(copilotFlagNote, was)); err != nil {
			return err
		}
	}
	changed, err := s.Install(ctx, copilotFiles("extension.mjs", plugin.Script(s.Binary, s.Env, copilot.Extension)))
	if changed && !s.DryRun {
		s.Say("Copilot CLI reaches Beckon from its next start. It will ask whether the extension \"user:beckon\" may handle permission requests: " +
			"say yes, once in each repository. Whoever may answer an approval can run commands here.")
	}
	return err
}

// removeCopilot leaves the flag on if the person had set it, since their other extensions need it.
func removeCopilot(ctx context.Context, s *setup.Session) error {
	if was, err := os.ReadFile(copilotPath("extensions", "beckon", copilotFlagNote)); err == nil {
		if err := s.RemoveEntry(ctx, copilotSetting(string(was))); err != nil {
			return err
		}
	}
	if err := s.Uninstall(ctx, copilotFiles(copilotFlagNote, "")); err != nil {
		return err
	}
	return s.Uninstall(ctx, copilotFiles("extension.mjs", ""))
}

func checkCopilot(context.Context, *setup.Session) []setup.Finding {
	saved, _ := os.ReadFile(copilotPath("settings.json")) // Add reports a file that cannot be read
	if _, err := os.Stat(copilotPath("extensions", "beckon", "extension.mjs")); err != nil ||
		value[bool](string(saved), copilotFlag) || value[bool](string(saved), "experimental") {
		return nil
	}
	return []setup.Finding{{Level: setup.Problem, Text: "extensions are off in its settings, so nothing reaches Beckon", Fix: "Run `beckon setup copilot`."}}
}
