package codexui

import (
	"fmt"
	"slices"
	"time"
)

// Profile is how a family of Codex releases draws and treats its questions.
type Profile struct {
	// Name is "codex-" and the first release of the family.
	Name string
	// Form is the form of the message that carries an answer.
	Form Form
	// Keys are the default keys, spelled as the screen spells them.
	Keys KeyLabels
	// PromptClears is set when a message from the main composer takes every
	// pending question off the screen.
	PromptClears bool
	// TurnEndClears is set when the end of a turn does. It also moves an unsent
	// answer into the main composer.
	TurnEndClears bool
	// MarkdownTitles and MarkdownLabels are set when the editor renders them.
	MarkdownTitles, MarkdownLabels bool
	// DialogHold is how long a paste keeps an approval dialog from appearing,
	// as measured. A profile without it allows no keystrokes.
	DialogHold time.Duration
}

// KeyLabels are the keys that Codex names in its hints, without the spaces
// that early releases put around "+".
type KeyLabels struct {
	Skip string // skips the question
	Back string // goes to the previous question, or from the first to the main composer
}

// families lists every verified release, oldest first. Each family is the one
// before it with a change. See docs/reference/codexui.md for how to add a release.
var families = []struct {
	releases []string
	change   func(*Profile)
}{
	{[]string{"0.154.0"}, func(p *Profile) {
		*p = Profile{Form: Quote, Keys: KeyLabels{Skip: "ctrl+]", Back: "alt+↓"}, DialogHold: time.Second}
	}},
	{[]string{"0.155.0", "0.155.1"}, func(p *Profile) { p.PromptClears = true }},
	{[]string{"0.156.0", "0.156.1"}, func(p *Profile) { p.Form = Envelope }},
	{[]string{"0.157.0", "0.157.1"}, func(p *Profile) { p.TurnEndClears = true }},
	{
		[]string{"0.158.0", "0.159.0", "0.159.1", "0.159.2", "0.159.3", "0.160.0", "0.160.1"},
		func(p *Profile) { p.Keys.Back = "shift+→" },
	},
	{[]string{"0.161.0", "0.162.0", "0.162.1", "0.163.0"}, func(p *Profile) { p.Keys.Skip = "^]" }},
	{[]string{"0.164.0", "0.165.0"}, func(p *Profile) { p.MarkdownTitles = true }},
	{
		[]string{"0.166.0", "0.167.2", "0.168.0", "0.169.0", "0.169.1", "0.170.0", "0.171.0", "0.172.0", "0.177.3"},
		func(p *Profile) { p.MarkdownLabels = true },
	},
}

// Releases returns every release that has a profile, oldest first.
func Releases() []string {
	var all []string
	for _, f := range families {
		all = append(all, f.releases...)
	}
	return all
}

// ProfileFor returns the profile of exactly this release, such as "0.155.1".
// It reports false for a release that has not been verified.
func ProfileFor(version string) (Profile, bool) {
	var p Profile
	for _, f := range families {
		f.change(&p)
		if slices.Contains(f.releases, version) {
			p.Name = "codex-" + f.releases[0]
			return p, true
		}
	}
	return Profile{}, false
}

// NearestRelease returns the newest verified release that is not newer than
// version. It is the oldest for a version before them all, and the newest for
// one that has no number. Its profile is the best guide to the messages and
// records of an unverified release, and not good enough to type by.
func NearestRelease(version string) string {
	all := Releases()
	want, ok := releaseNumber(version)
	if !ok {
		return all[len(all)-1]
	}
	for _, release := range slices.Backward(all) {
		if n, _ := releaseNumber(release); slices.Compare(n, want) <= 0 {
			return release
		}
	}
	return all[0]
}

// FormFor returns the answer form of a release, or of its [NearestRelease].
func FormFor(version string) Form {
	p, _ := ProfileFor(NearestRelease(version))
	return p.Form
}

// releaseNumber reads "0.155.1", ignoring a suffix such as "-alpha.2". A build
// from source calls itself 0.0.0, which is no number.
func releaseNumber(version string) ([]int, bool) {
	n := make([]int, 3)
	_, err := fmt.Sscanf(version, "%d.%d.%d", &n[0], &n[1], &n[2])
	return n, err == nil && slices.Max(n) > 0
}
