package cmdline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// flag is one row of the table.
type flag struct {
	names string // separated by blanks; the first is Navette's own
	value string // what follows it, for people; empty for a switch
	help  string
	set   setter
}

// A setter is one of these three.
type (
	setter interface{ isSetter() }
	// toggle is for a flag that stands alone, or has =true or =false attached.
	toggle func(p *parser, on bool)
	// single is for a flag that takes one value.
	single func(p *parser, value string) error
	// pair is for a flag that takes NAME VALUE, or NAME=VALUE.
	pair func(p *parser, name, value string) error
)

func (toggle) isSetter() {}
func (single) isSetter() {}
func (pair) isSetter()   {}

// arity returns how many of args belong to f. With attached, the first was joined to it by =.
func (f *flag) arity(args []string, attached bool) int {
	switch f.set.(type) {
	case toggle:
		if !attached {
			return 0
		}
	case pair:
		if len(args) == 0 || !strings.Contains(args[0], "=") {
			return 2
		}
	}
	return 1
}

func (f *flag) apply(p *parser, values []string) error {
	switch set := f.set.(type) {
	case single:
		return set(p, values[0])
	case pair:
		name, value, _ := strings.Cut(strings.Join(values, "="), "=")
		return set(p, name, value)
	case toggle:
		on, err := strconv.ParseBool(append(slices.Clip(values), "true")[0])
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", values[0])
		}
		set(p, on)
	}
	return nil
}

func (f *flag) name() string { return strings.Fields(f.names)[0] }

// section is flags under a heading of the help.
type section struct {
	title string
	flags []flag
}

var sections func() []section

// The table refers to the parser, which refers to the table.
func init() {
	sections = sync.OnceValue(func() []section { return append(launcherFlags(), settingFlags()) })
}

func settingFlags() section {
	s := section{title: "Settings (each also NAVETTE_NAME)"}
	for _, entry := range settings.All() {
		f := flag{names: entry.Name, value: strings.ToUpper(entry.Kind), help: entry.Meaning}
		f.set = single(func(p *parser, value string) error { return p.set(entry.Name, value) })
		if strings.Contains(entry.Kind, "|") {
			f.value, f.help = "CHOICE", "One of "+strings.ReplaceAll(entry.Kind, "|", ", ")+". "+f.help
		}
		if entry.Kind == "bool" {
			f.value, f.set = "", toggle(func(p *parser, on bool) { _ = p.set(entry.Name, strconv.FormatBool(on)) })
		}
		if entry.Default != "" {
			f.help += " Default: " + entry.Default + "."
		}
		s.flags = append(s.flags, f)
	}
	return s
}

func (p *parser) set(name, value string) error {
	_, err := settings.Parse(map[string]string{name: value})
	p.group.settings = with(p.group.settings, name, value)
	return err
}

func findFlag(name string) *flag {
	for _, s := range sections() {
		for i, f := range s.flags {
			if slices.Contains(strings.Fields(f.names), name) {
				return &s.flags[i]
			}
		}
	}
	return nil
}
