// Package settings is the one table of tunable values. Each entry gives a flag
// of the launcher, a NAVETTE_* variable and a row of the manual. Settings
// change speed, never meaning.
//
// Entries are declared in this package, in a file per topic.
package settings

//go:generate go run ./page ../../../docs/reference/settings.md

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// Entry describes a setting, whatever its type.
type Entry struct {
	Name    string // lower case with dashes; also the flag
	Kind    string // what a value looks like, for help texts
	Default string
	Meaning string
	parse   func(string) (any, error)
}

// Variable returns the environment variable that sets e.
func (e Entry) Variable() string {
	return "NAVETTE_" + strings.ToUpper(strings.ReplaceAll(e.Name, "-", "_"))
}

// Parse checks a text, and returns the value that it stands for.
func (e Entry) Parse(text string) (any, error) { return e.parse(strings.TrimSpace(text)) }

var table []Entry

// All returns the table, sorted by name.
func All() []Entry {
	return slices.SortedFunc(slices.Values(table), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
}

// A Setting reads one entry from Values.
type Setting[T any] struct {
	Entry
	fallback T
}

func define[T any](name, kind, fallback, meaning string, parse func(string) (T, error)) Setting[T] {
	value, err := parse(fallback)
	if err != nil {
		panic(fmt.Sprintf("settings: default of %s: %v", name, err))
	}
	entry := Entry{name, kind, fallback, meaning, func(text string) (any, error) { return parse(text) }}
	table = append(table, entry)
	return Setting[T]{entry, value}
}

// Get returns the setting's value in v.
func (s Setting[T]) Get(v Values) T {
	if value, ok := v.set[s.Name]; ok {
		return value.(T)
	}
	return s.fallback
}

// Values is an immutable choice of settings. The zero value has the defaults.
type Values struct{ set map[string]any }

// Parse checks texts given by setting name.
func Parse(texts map[string]string) (Values, error) {
	v := Values{make(map[string]any, len(texts))}
	for name, text := range texts {
		i := slices.IndexFunc(table, func(e Entry) bool { return e.Name == name })
		if i < 0 {
			return Values{}, fmt.Errorf("there is no setting %q", name)
		}
		value, err := table[i].Parse(text)
		if err != nil {
			return Values{}, fmt.Errorf("setting %s (%s): %w", name, table[i].Variable(), err)
		}
		v.set[name] = value
	}
	v.suspendLimits()
	return v, nil
}

// Getenv returns what a process that is started with an environment finds under a name.
func Getenv(environ []string, name string) string {
	for _, pair := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(pair, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// FromEnvironment reads the NAVETTE_* variables through getenv. An empty one is unset.
func FromEnvironment(getenv func(string) string) (Values, error) {
	texts := map[string]string{}
	for _, e := range table {
		if text := getenv(e.Variable()); text != "" {
			texts[e.Name] = text
		}
	}
	return Parse(texts)
}
