package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	dshRowID  = "beckon"
	emptyList = "[]\n"
)

// row is the plugin's entry in cordis.patch.yml.
type row struct {
	ID     string       `json:"id"`
	Name   string       `json:"name"`
	Config dshRowConfig `json:"config"`
}

type dshRowConfig struct {
	Command []string          `json:"command"`
	Env     map[string]string `json:"env,omitempty"`
}

// patches is cordis.patch.yml. The parser only says where things are, and the
// text is cut and spliced, so that comments, layout and !!js tags stay as they were.
type patches struct {
	lines []string
	list  *yaml.Node // empty if the file has no entries
}

func parsePatches(text string) (patches, error) {
	p := patches{lines: slices.Collect(strings.Lines(text)), list: &yaml.Node{}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	if err := decoder.Decode(&second); err == nil {
		return p, fmt.Errorf("line %d: a second YAML document begins, and the Harness reads only one", second.Line)
	} else if !errors.Is(err, io.EOF) {
		return p, err
	}
	switch top := document.Content[0]; {
	case top.Kind == yaml.SequenceNode:
		p.list = top
	case top.Value != "" || top.Kind != yaml.ScalarNode:
		return p, fmt.Errorf("line %d: the Harness wants a list of patches here", top.Line)
	}
	return p, nil
}

// find returns the patch that inserts Beckon's row, the list of rows that it inserts, and the row.
func (p patches) find() (patch, rows, ours *yaml.Node) {
	for _, patch := range p.list.Content {
		rows := yamlField(patch, "insert")
		for _, candidate := range rows.Content {
			if yamlField(candidate, "id").Value == dshRowID {
				return patch, rows, candidate
			}
		}
	}
	return nil, nil, nil
}

func yamlField(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// addTo returns the file with this row in it, in place of an older one.
func (r row) addTo(text string) (string, error) {
	p, err := parsePatches(text)
	if err != nil {
		return "", err
	}
	if _, _, ours := p.find(); ours != nil {
		var old row
		if ours.Decode(&old) == nil && old.Name == r.Name && slices.Equal(old.Config.Command, r.Config.Command) && maps.Equal(old.Config.Env, r.Config.Env) {
			return text, nil
		}
		if text, err = p.withoutRow(); err != nil {
			return "", err
		}
		return r.addTo(text)
	}
	text = p.withRow(r)
	if after, err := parsePatches(text); err != nil || !sameNodes(after.others(), p.others()) {
		return "", fmt.Errorf("cannot add to this file and leave the rest as it is; add this patch yourself: %s", r.patch())
	}
	return text, nil
}

func (r row) patch() string { return asJSON(map[string][]row{"insert": {r}}) }

// asJSON writes a value in the one YAML style that fits everywhere.
func asJSON(value any) string {
	data, _ := json.Marshal(value) // strings, and lists and maps of them
	return string(data)
}

func (p patches) withRow(r row) string {
	text := strings.Join(p.lines, "")
	if p.list.Style&yaml.FlowStyle != 0 {
		at := p.offset(p.list)
		at += strings.Index(text[at:], "[") + 1
		if len(p.list.Content) > 0 {
			return text[:at] + r.patch() + ", " + text[at:]
		}
		return text[:at] + r.patch() + text[at:]
	}
	indent := ""
	if len(p.list.Content) > 0 {
		indent, _, _ = strings.Cut(p.lines[p.dashLine(p.list.Content[0])], "-")
	}
	end := slices.IndexFunc(p.lines, func(line string) bool { return strings.HasPrefix(line, "...") })
	if end < 0 {
		end = len(p.lines)
	}
	before := strings.Join(p.lines[:end], "")
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += "\n"
	}
	return before + fmt.Sprintf("%[1]s- insert:\n%[1]s    - id: %[2]s\n%[1]s      name: %[3]s\n%[1]s      config: %[4]s\n",
		indent, r.ID, asJSON(r.Name), asJSON(r.Config)) + strings.Join(p.lines[end:], "")
}

// removeRow returns the file without Beckon's row: nothing, if that was all of it.
func removeRow(text string) (string, error) {
	p, err := parsePatches(text)
	if err != nil {
		return "", err
	}
	if _, _, ours := p.find(); ours == nil {
		return text, nil
	}
	if text, err = p.withoutRow(); err != nil || strings.TrimSpace(text) == "" {
		return "", err
	}
	if p, _ = parsePatches(text); p.list.Kind != yaml.SequenceNode {
		return text + emptyList, nil // the Harness refuses a file of comments alone
	}
	return removeRow(text) // a merge may have left two
}

func (p patches) withoutRow() (string, error) {
	patch, rows, ours := p.find()
	list, item := p.list, patch
	if len(rows.Content) > 1 { // the person has added rows of their own to this patch
		list, item = rows, ours
	}
	text := p.without(list, item)
	if after, err := parsePatches(text); err != nil || len(text) == len(strings.Join(p.lines, "")) || !sameNodes(after.others(), p.others()) {
		return "", fmt.Errorf("line %d: cannot take Beckon's row out and leave the rest as it is; delete it yourself, and run this again", ours.Line)
	}
	return text, nil
}

func (p patches) without(list, item *yaml.Node) string {
	if list.Style&yaml.FlowStyle != 0 {
		text, start := strings.Join(p.lines, ""), p.offset(item)
		var written json.RawMessage
		if json.NewDecoder(strings.NewReader(text[start:])).Decode(&written) != nil {
			return text
		}
		rest := text[start+len(written):]
		if after, ok := strings.CutPrefix(rest, ","); ok {
			rest = strings.TrimPrefix(after, " ")
		}
		return text[:start] + rest
	}
	first := p.dashLine(item)
	last := first
	for i := first + 1; i < len(p.lines); i++ {
		if content := strings.TrimSpace(p.lines[i]); content == "" || content[0] == '#' {
			continue
		}
		if indentOf(p.lines[i]) <= indentOf(p.lines[first]) {
			break
		}
		last = i
	}
	return strings.Join(slices.Concat(p.lines[:first], p.lines[last+1:]), "")
}

// others returns what the file holds apart from Beckon's rows.
func (p patches) others() (nodes []*yaml.Node) {
	for _, patch := range p.list.Content {
		rows := yamlField(patch, "insert").Content
		theirPatches := slices.DeleteFunc(slices.Clone(rows), func(n *yaml.Node) bool { return yamlField(n, "id").Value == dshRowID })
		if len(rows) == 0 {
			theirPatches = append(theirPatches, patch)
		}
		nodes = append(nodes, theirPatches...)
	}
	return nodes
}

func sameNodes(a, b []*yaml.Node) bool {
	return slices.EqualFunc(a, b, func(a, b *yaml.Node) bool {
		return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && sameNodes(a.Content, b.Content)
	})
}

// dashLine returns the index of the line on which an item of a block list begins.
func (p patches) dashLine(item *yaml.Node) int {
	i := min(item.Line, len(p.lines)) - 1
	for i > 0 && !strings.HasPrefix(strings.TrimSpace(p.lines[i]), "-") {
		i--
	}
	return i
}

func (p patches) offset(n *yaml.Node) int {
	i := min(n.Line, len(p.lines)) - 1 // the parser counts more kinds of line break than we do
	line := []rune(p.lines[i])
	return len(strings.Join(p.lines[:i], "")) + len(string(line[:min(n.Column-1, len(line))]))
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
