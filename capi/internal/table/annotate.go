package table

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// annotate gives kinds their constants, and parameters their kinds and lengths.
// The first pattern that matches a parameter holds. One that matches nothing is a mistake.
func (abi *ABI) annotate() error {
	for i := range abi.Kinds {
		kind := &abi.Kinds[i]
		for _, pattern := range kind.patterns {
			var matched bool
			if pattern == strings.ToUpper(pattern) {
				matched = abi.collect(kind, pattern)
			} else {
				matched = abi.mark(pattern, kind.Name, func(p *Param) *string { return &p.Kind })
			}
			if !matched {
				return fmt.Errorf("kind %s: nothing matches %s", kind.Name, pattern)
			}
		}
	}
	for _, length := range abi.lengths {
		if !abi.mark(length.Name, length.Value, func(p *Param) *string { return &p.Length }) {
			return fmt.Errorf("lengths: nothing matches %s", length.Name)
		}
	}
	return nil
}

func (abi *ABI) collect(kind *Kind, pattern string) (matched bool) {
	for _, constants := range abi.AllConstants() {
		for _, c := range constants.Values {
			if matches(pattern, c.Name) {
				kind.Constants, matched = append(kind.Constants, c), true
			}
		}
	}
	return matched
}

func (abi *ABI) mark(pattern, value string, field func(*Param) *string) (matched bool) {
	function, name, qualified := strings.Cut(pattern, ".")
	if !qualified {
		function, name = "*", pattern
	}
	for _, f := range slices.Concat(abi.Functions, abi.Extensions) {
		// A status's public fields reach the core as they are, and so need no conversion back.
		if !matches(function, f.Meaning) && !matches(function, f.Name) || matches("Status_get_*", f.Name) {
			continue
		}
		for i := range f.Params {
			if p := &f.Params[i]; matches(name, p.Name) {
				if matched = true; *field(p) == "" {
					*field(p) = value
				}
			}
		}
	}
	return matched
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
	return matched
}

// AllConstants returns the constants of mpi.h and the extras.
func (abi *ABI) AllConstants() []Constants { return slices.Concat(abi.Constants, abi.Extras) }

// Function returns the function of that name.
func (abi *ABI) Function(name string) (Function, bool) {
	i := slices.IndexFunc(abi.Functions, func(f Function) bool { return f.Name == name })
	if i < 0 {
		return Function{}, false
	}
	return abi.Functions[i], true
}
