package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// factsHeader returns an ABI's facts in C: ABI_NAME for each number, a list
// for each type of handle, and the two conversions of each kind of integer.
func factsHeader(abi *table.ABI, facts *table.Facts) []byte {
	var p page
	p.line("/* %s */\n", notice)
	known := map[string]bool{}
	for _, constants := range abi.AllConstants() {
		for _, c := range constants.Values {
			known[c.Name] = true
			if !slices.Contains(abi.Handles, constants.Type) || c.Name == "T_PVAR_ALL_HANDLES" {
				p.line("#define ABI_%s (%s)", c.Name, cmp.Or(table.Lookup(facts.Values, c.Name), c.Value))
			}
		}
	}
	for _, c := range facts.Values {
		if _, isNumber := number(c.Value); isNumber && !known[c.Name] {
			p.line("#define ABI_%s (%s)", c.Name, c.Value)
		}
	}
	writeHandles(&p, abi, facts)
	for _, kind := range abi.Kinds {
		switch {
		case kind.Constants == nil:
		case strings.HasPrefix(kind.Constants[0].Name, "MODE_"):
			writeBits(&p, kind)
		default:
			in, out := permutation(kind, facts)
			writeSwitch(&p, "in_"+kind.Name, in)
			writeSwitch(&p, "out_"+kind.Name, out)
		}
	}
	p.line("\n#define ABI_SYNONYMS(X) \\")
	for _, s := range facts.Synonyms {
		p.line("    X(%s, MPI_%s) \\", s.Name, s.Value)
	}
	p.line("\n#define ABI_UNSUPPORTED(X) \\")
	for _, name := range facts.Unsupported {
		p.line("    X(%s) \\", name)
	}
	p.line("\n/* The end of the facts of %s. */", facts.Name)
	return p.Bytes()
}

func number(text string) (int32, bool) {
	n, err := strconv.ParseInt(text, 0, 64)
	return int32(n), err == nil
}

// writeHandles lists the predefined handles of each type as X(type, standard value, own value, Fortran's value, size).
// ABI_OTHER_HANDLES has those that are taken for a standard one, and never given.
func writeHandles(p *page, abi *table.ABI, facts *table.Facts) {
	var lists []string
	var others page
	for _, handle := range abi.Handles {
		if strings.HasPrefix(handle, "T_") {
			continue
		}
		lists = append(lists, "ABI_"+handle+"_HANDLES(X)")
		p.line("\n#define ABI_%s_HANDLES(X) \\", handle)
		write := func(to *page, name, standard string) {
			value := table.Lookup(facts.Values, name)
			fortran := table.Lookup(facts.Fortran, name)
			if _, isNumber := number(value); isNumber {
				fortran = value
			}
			to.line("    X(%s, %s, %s, %s, %s) /* %s */ \\", handle, standard, value, cmp.Or(fortran, standard), cmp.Or(table.Lookup(facts.Sizes, handle), "0"), name)
		}
		seen := map[string]bool{}
		for _, constants := range abi.AllConstants() {
			for _, c := range constants.Values {
				if constants.Type != handle || seen[c.Value] {
					continue
				}
				if seen[c.Value] = true; table.Lookup(facts.Values, c.Name) != "" {
					write(p, c.Name, c.Value)
				}
				for _, meaning := range facts.Meanings {
					if meaning.Value == c.Name {
						write(&others, meaning.Name, c.Value)
					}
				}
			}
		}
	}
	p.line("\n#define ABI_HANDLES(X) %s\n\n#define ABI_OTHER_HANDLES(X) \\\n%s", strings.Join(lists, " "), others.Bytes())
}

// A mapping takes integers to others. The first pair for a value holds.
type mapping [][2]int32

func (m mapping) has(from int32) bool {
	return slices.ContainsFunc(m, func(pair [2]int32) bool { return pair[0] == from })
}

func (m *mapping) add(from, to int32) {
	if !m.has(from) {
		*m = append(*m, [2]int32{from, to})
	}
}

// permutation returns the conversions of a kind into the standard ABI and out of it. A value
// that is a constant only in the standard ABI changes places with one that is a constant only
// in the other. So a wrong argument stays wrong, and any integer comes back as it went in.
func permutation(kind table.Kind, facts *table.Facts) (in, out mapping) {
	own := func(list []table.Definition, name string) (int32, bool) { return number(table.Lookup(list, name)) }
	for _, c := range kind.Constants {
		standard, _ := number(c.Value)
		if value, ok := own(facts.Values, c.Name); ok {
			in.add(value, standard)
			out.add(standard, value)
		}
	}
	var spare []int32
	for _, pair := range in {
		if !slices.ContainsFunc(kind.Constants, func(c table.Definition) bool { return c.Value == fmt.Sprint(pair[0]) }) {
			spare = append(spare, pair[0])
		}
	}
	for _, c := range kind.Constants {
		standard, _ := number(c.Value)
		if value, ok := own(facts.Fortran, c.Name); ok {
			in.add(value, standard)
		}
		if value, ok := own(facts.Values, table.Lookup(facts.StandIns, c.Name)); ok {
			out.add(standard, value)
		}
		for _, meaning := range facts.Meanings {
			if value, ok := own(facts.Values, meaning.Name); ok && meaning.Value == c.Name {
				in.add(value, standard)
			}
		}
	}
	for _, pair := range slices.Clone(out) {
		if standard := pair[0]; !in.has(standard) && len(spare) > 0 {
			in.add(standard, spare[0])
			out.add(spare[0], standard)
			spare = spare[1:]
		}
	}
	return in, out
}

func writeSwitch(p *page, name string, m mapping) {
	var cases strings.Builder
	for _, pair := range m {
		if pair[0] != pair[1] {
			fmt.Fprintf(&cases, "case %d: return %d; ", pair[0], pair[1])
		}
	}
	p.line("static inline int %s(int value) { switch (value) { %sdefault: return value; } }", name, &cases)
}

func writeBits(p *page, kind table.Kind) {
	for _, way := range [][3]string{{"in", "ABI", "MPI"}, {"out", "MPI", "ABI"}} {
		var all, moves []string
		for _, c := range kind.Constants {
			all = append(all, way[1]+"_"+c.Name)
			moves = append(moves, fmt.Sprintf("(value & %s_%s ? %s_%[2]s : 0)", way[1], c.Name, way[2]))
		}
		p.line("static inline int %s_%s(int value) { return %s | (value & ~(%s) ? 1 << 30 : 0); }",
			way[0], kind.Name, strings.Join(moves, " | "), strings.Join(all, " | "))
	}
}
