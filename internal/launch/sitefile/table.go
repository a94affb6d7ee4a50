package sitefile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// document is a parsed file, which knows where each value stands and keeps the first refusal.
type document struct {
	name    string
	text    []byte
	offsets map[string]int // by path, as in /site/0/hosts/2
	err     error
}

func parseDocument(name string, text []byte) (table, error) {
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return table{}, fmt.Errorf("%s:%d: this is not valid TOML: %s", name, line, causeOf(at, text))
		}
		return table{}, fmt.Errorf("%s: %w", name, err)
	}
	d := &document{name: name, text: text, offsets: map[string]int{}}
	d.index()
	return table{place{d, ""}, values}, nil
}

// causeOf names a pasted character whole, where the parser would name its first byte.
func causeOf(at *toml.DecodeError, text []byte) string {
	line, column := at.Position()
	for range line - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	if r, size := utf8.DecodeRune(text[min(column-1, len(text)):]); size > 1 {
		return fmt.Sprintf("%#U stands outside plain quotes: type spaces, quotes and signs as in ASCII", r)
	}
	return strings.TrimPrefix(at.Error(), "toml: ")
}

// index notes the offset of every key, table and element of a list.
func (d *document) index() {
	var parser unstable.Parser
	parser.Reset(d.text)
	counts, current := map[string]int{}, ""
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			d.indexValue(current, node, 0)
			continue
		}
		current = ""
		for keys := node.Key(); keys.Next(); {
			current = d.note(current, string(keys.Node().Data), keys.Node())
			if node.Kind == unstable.ArrayTable && keys.IsLast() {
				counts[current]++
			}
			if count := counts[current]; count > 0 {
				current = d.note(current, strconv.Itoa(count-1), keys.Node())
			}
		}
	}
}

// deepest is the most levels that a path of this format has.
const deepest = 6

func (d *document) indexValue(path string, node *unstable.Node, depth int) {
	switch {
	case depth > deepest:
	case node.Kind == unstable.KeyValue:
		for keys := node.Key(); keys.Next(); {
			path = d.note(path, string(keys.Node().Data), keys.Node())
		}
		d.indexValue(path, node.Value(), depth+1)
	case node.Kind == unstable.InlineTable:
		for children := node.Children(); children.Next(); {
			d.indexValue(path, children.Node(), depth)
		}
	case node.Kind == unstable.Array:
		for i, children := 0, node.Children(); children.Next(); i++ {
			d.indexValue(d.note(path, strconv.Itoa(i), children.Node()), children.Node(), depth+1)
		}
	}
}

func (d *document) note(parent, key string, node *unstable.Node) string {
	const longest = 256
	if len(parent) > longest {
		return parent
	}
	path := parent + "/" + key
	if _, seen := d.offsets[path]; !seen && node.Raw.Length > 0 {
		d.offsets[path] = int(node.Raw.Offset)
	}
	return path
}

// place is where a value stands, or would stand.
type place struct {
	doc  *document
	path string
}

func (p place) at(key string) place { return place{p.doc, p.path + "/" + key} }

// line returns the line of p, or of the nearest thing that holds it.
func (p place) line() int {
	for path := p.path; path != ""; path = path[:strings.LastIndexByte(path, '/')] {
		if offset, ok := p.doc.offsets[path]; ok {
			return 1 + bytes.Count(p.doc.text[:offset], []byte("\n"))
		}
	}
	return 1
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", p.doc.name, p.line(), fmt.Errorf(format, args...))
}

func (p place) refuse(format string, args ...any) {
	if p.doc.err == nil {
		p.doc.err = p.errorf(format, args...)
	}
}

// table reads typed values. One that is absent or refused reads as zero.
type table struct {
	place
	values map[string]any
}

func (t table) has(key string) bool { return t.values[key] != nil }

func (t table) allow(what string, keys ...string) {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !slices.Contains(keys, key) {
			t.at(key).refuse("unknown key %.60q: %s takes %s", key, what, strings.Join(keys, ", "))
		}
	}
}

func valueOf[T any](t table, key, wanted string) T {
	value, ok := t.values[key].(T)
	if !ok && t.has(key) {
		t.at(key).refuse("%s must be %s", key, wanted)
	}
	return value
}

func (t table) flag(key string) bool { return valueOf[bool](t, key, "true or false, without quotes") }

func (t table) text(key string) string {
	text := valueOf[string](t, key, "text in quotes")
	if t.has(key) && (text == "" || strings.Contains(text, "\x00")) {
		t.at(key).refuse("%s must not be empty, nor hold a zero byte", key)
	}
	return text
}

func (t table) count(key string, most int) int {
	wanted := fmt.Sprintf("a whole number from 1 to %d, without quotes", most)
	n := valueOf[int64](t, key, wanted)
	if t.has(key) && (n < 1 || n > int64(most)) {
		t.at(key).refuse("%s must be %s", key, wanted)
		return 0
	}
	return int(n)
}

// word returns a value that goes to a program, where numbers need no quotes.
func (p place) word(what string, value any) string {
	switch value.(type) {
	case string, int64, bool:
	default:
		p.refuse("%s must be text in quotes", what)
		return ""
	}
	text := fmt.Sprint(value)
	if strings.Contains(text, "\x00") {
		p.refuse("%s must not hold a zero byte", what)
	}
	return text
}

// words returns nil only if the key is absent.
func (t table) words(key string) []string {
	if !t.has(key) {
		return nil
	}
	words := []string{}
	for i, value := range valueOf[[]any](t, key, `a list, as in ["a", "b"]`) {
		words = append(words, t.at(key).at(strconv.Itoa(i)).word("each of "+key, value))
	}
	return words
}

func (t table) table(key string) table {
	return table{t.at(key), valueOf[map[string]any](t, key, `a table, as in { NAME = "value" }`)}
}

func (t table) tables(key string) (tables []table) {
	wanted := "written [[" + key + "]], with two brackets on each side"
	for i, value := range valueOf[[]any](t, key, wanted) {
		values, ok := value.(map[string]any)
		if !ok {
			t.at(key).refuse("%s must be %s", key, wanted)
		}
		tables = append(tables, table{t.at(key).at(strconv.Itoa(i)), values})
	}
	return tables
}
