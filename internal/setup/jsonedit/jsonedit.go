// Package jsonedit sets and removes values in a JSON document that may have
// comments and trailing commas. New text follows the layout around it, and
// every other byte stays as it is.
//
// A path is member names and array positions, joined by "/".
package jsonedit

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// Get reads the value at a path into out, which is left alone if there is none.
func Get(doc, at string, out any) error {
	root, err := parse(orEmptyObject(doc))
	if err != nil {
		return err
	}
	node, missing := find(root, at)
	if len(missing) > 0 {
		return nil
	}
	standard := node.Clone()
	standard.Standardize()
	if json.Unmarshal(standard.Pack(), out) != nil {
		return fmt.Errorf("line %d: %q does not have the usual shape", lineOf(doc, node.StartOffset), at)
	}
	return nil
}

// Set puts a value at a path, adding objects on the way. The position "-" is
// the end of an array. A value that is already there is left alone.
func Set(doc, at string, value any) (string, error) {
	doc = orEmptyObject(doc)
	root, err := parse(doc)
	if err != nil {
		return "", err
	}
	node, missing := find(root, at)
	if len(missing) == 0 {
		var have, want any
		if err := errors.Join(Get(doc, at, &have), Get(encode(value, "", ""), "", &want)); err != nil || reflect.DeepEqual(have, want) {
			return doc, err
		}
		return doc[:node.StartOffset] + encode(value, indentAt(doc, node.StartOffset), indentUnit(doc, root)) + doc[node.EndOffset:], nil
	}
	for _, name := range slices.Backward(missing[1:]) {
		if name == "-" {
			value = []any{value}
		} else {
			value = map[string]any{name: value}
		}
	}
	name, kind, want := encode(missing[0], "", "")+": ", hujson.Kind('{'), "an object"
	if missing[0] == "-" {
		name, kind, want = "", '[', "a list"
	}
	if node.Value.Kind() != kind {
		return "", fmt.Errorf("line %d: the value here should be %s", lineOf(doc, node.StartOffset), want)
	}
	return insert(doc, node, indentUnit(doc, root), name, value), nil
}

// Remove takes out the value at a path, and each container that this leaves
// empty. Of a document that it leaves empty, nothing remains.
func Remove(doc, at string) (string, error) {
	root, err := parse(orEmptyObject(doc))
	if err != nil {
		return "", err
	}
	if _, missing := find(root, at); len(missing) > 0 {
		return doc, nil
	}
	above, name := path.Split(at)
	above = strings.TrimSuffix(above, "/")
	parent, _ := find(root, above)
	siblings := items(parent)
	shorter := cut(doc, siblings, position(parent, name))
	inside := shorter[parent.StartOffset+1 : parent.EndOffset-1-(len(doc)-len(shorter))]
	switch {
	case strings.TrimSpace(inside) != "":
		return shorter, nil
	case above != "":
		return Remove(doc, above)
	}
	before, after := doc[:root.StartOffset], doc[root.EndOffset:]
	if strings.TrimSpace(before+after) == "" {
		return "", nil
	}
	return before + "{}" + after, nil
}

// Syntax is what a program accepts beyond standard JSON.
type Syntax struct{ Comments, TrailingCommas bool }

// Check returns an error if the program could not read the document.
func (s Syntax) Check(doc string) error {
	root, err := parse(orEmptyObject(doc))
	if err != nil {
		return err
	}
	for node := range root.All() {
		all := items(node)
		if !s.TrailingCommas && len(all) > 0 && all[len(all)-1].comma >= 0 {
			return fmt.Errorf("line %d: a comma after the last entry is not allowed in this file", lineOf(doc, all[len(all)-1].comma))
		}
	}
	if !s.Comments && !root.IsStandard() {
		root.Standardize() // blanks the comments where they stand
		standard, at := root.String(), 0
		for at < len(doc) && doc[at] == standard[at] {
			at++
		}
		return fmt.Errorf("line %d: a comment is not allowed in this file", lineOf(doc, at))
	}
	return nil
}

func orEmptyObject(doc string) string {
	if strings.TrimSpace(doc) == "" {
		return "{}\n"
	}
	return doc
}

func parse(doc string) (*hujson.Value, error) {
	if strings.Contains(doc[strings.LastIndexByte(doc, '\n')+1:], "//") {
		doc += "\n" // the library wants even a last comment to end its line
	}
	root, err := hujson.Parse([]byte(doc))
	if err != nil {
		// It also quotes a bad literal, which may be a secret that lacks its quotes.
		message, _, literal := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal")
		if literal {
			message += "this is not a JSON value"
		}
		return nil, errors.New(message)
	}
	return &root, nil
}

// find follows a path as far as it leads, and returns the rest of it.
func find(node *hujson.Value, at string) (_ *hujson.Value, missing []string) {
	if at == "" {
		return node, nil
	}
	names := strings.Split(at, "/")
	for depth, name := range names {
		i := position(node, name)
		if i < 0 {
			return node, names[depth:]
		}
		node = items(node)[i].value
	}
	return node, nil
}

// position returns where a name stands in a container, or -1. Of two members with one name the last counts, as in JavaScript.
func position(container *hujson.Value, name string) int {
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i, member := range slices.Backward(c.Members) {
			if member.Name.Value.(hujson.Literal).String() == name {
				return i
			}
		}
	case *hujson.Array:
		if i, err := strconv.Atoi(name); err == nil && i < len(c.Elements) {
			return i
		}
	}
	return -1
}

func lineOf(doc string, at int) int { return 1 + strings.Count(doc[:min(at, len(doc))], "\n") }
