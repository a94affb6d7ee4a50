package table

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

var (
	//go:embed mpich.txt
	mpich string
	//go:embed ompi.txt
	ompi string
)

// Facts say how another ABI spells the constants of the standard one, and what it has besides.
// Each field is a section of the file, with NAME=VALUE several to a line.
type Facts struct {
	Name string // of its folder under capi/abi

	Values   []Definition // a number, or the symbol whose address is the handle
	Fortran  []Definition // where Fortran's value is another
	Sizes    []Definition // of the object behind a handle, by the handle's type
	Meanings []Definition // a constant of its own, and the standard one that it is taken for
	StandIns []Definition // a standard constant that it lacks, and the one that the program is told instead
	Synonyms []Definition // a function of its own, and the standard one that it is

	Unsupported []string // functions that exist so that programs load, and report an error if called
}

// Peers returns the facts of MPICH's ABI and of Open MPI's.
func Peers() ([]*Facts, error) {
	var peers []*Facts
	for _, file := range []Definition{{"mpich", mpich}, {"ompi", ompi}} {
		facts, err := ParseFacts(file.Name, file.Value)
		if err != nil {
			return nil, fmt.Errorf("%s.txt: %w", file.Name, err)
		}
		peers = append(peers, facts)
	}
	return peers, nil
}

// OwnFacts describes the standard ABI as if it were another.
func (abi *ABI) OwnFacts() *Facts {
	facts := &Facts{Name: "standard"}
	for _, constants := range abi.AllConstants() {
		facts.Values = append(facts.Values, constants.Values...)
	}
	return facts
}

// ParseFacts reads a file of facts.
func ParseFacts(name, text string) (*Facts, error) {
	facts := &Facts{Name: name}
	lists := map[string]*[]Definition{
		"values": &facts.Values, "fortran": &facts.Fortran, "sizes": &facts.Sizes,
		"meanings": &facts.Meanings, "standins": &facts.StandIns, "synonyms": &facts.Synonyms,
	}
	return facts, readSections(text, func(_, _ string) {}, func(section, _, line string) error {
		switch {
		case section == "unsupported":
			facts.Unsupported = append(facts.Unsupported, strings.Fields(line)...)
			return nil
		case lists[section] == nil:
			return fmt.Errorf("unknown section %q", section)
		}
		return addDefinitions(lists[section], line)
	})
}

// Lookup returns the value that list gives to name, or "".
func Lookup(list []Definition, name string) string {
	if i := slices.IndexFunc(list, func(d Definition) bool { return d.Name == name }); i >= 0 {
		return list[i].Value
	}
	return ""
}
