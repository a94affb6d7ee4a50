package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	sectionSyntax  = regexp.MustCompile(`^\[(\w+) ?(.*)\]$`)
	functionSyntax = regexp.MustCompile(`^(\w+)\((.*)\)(.*)$`)
	paramSyntax    = regexp.MustCompile(`^(>?)(const )?(\w*)(?:\|(\w+))? (\**)(\w+)((?:\[\d*\])*)$`)
)

// Parse reads a table in the form that standard.txt explains.
func Parse(text string) (*ABI, error) {
	abi := new(ABI)
	if err := readSections(text, abi.begin, abi.add); err != nil {
		return nil, err
	}
	return abi, abi.annotate()
}

// readSections calls begin for each heading, and add for each line under it.
func readSections(text string, begin func(section, argument string), add func(section, argument, line string) error) error {
	var section, argument string
	for number, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if heading := sectionSyntax.FindStringSubmatch(line); heading != nil {
			section, argument = heading[1], heading[2]
			begin(section, argument)
		} else if err := add(section, argument, line); err != nil {
			return fmt.Errorf("line %d: %w", number+1, err)
		}
	}
	return nil
}

func (abi *ABI) begin(section, argument string) {
	switch section {
	case "constants":
		abi.Constants = append(abi.Constants, Constants{Type: argument})
	case "extras":
		abi.Extras = append(abi.Extras, Constants{Type: argument})
	case "kind":
		abi.Kinds = append(abi.Kinds, Kind{Name: argument})
	}
}

func (abi *ABI) add(section, argument, line string) error {
	switch section {
	case "handles":
		abi.Handles = append(abi.Handles, strings.Fields(line)...)
		return nil
	case "types":
		return addDefinitions(&abi.Types, line)
	case "aliases":
		return addDefinitions(&abi.Aliases, line)
	case "constants":
		return addDefinitions(&abi.Constants[len(abi.Constants)-1].Values, line)
	case "callbacks":
		return addFunctions(&abi.Callbacks, argument, line)
	case "functions":
		return addFunctions(&abi.Functions, argument, line)
	case "extensions":
		return addFunctions(&abi.Extensions, argument, line)
	case "extras":
		return addDefinitions(&abi.Extras[len(abi.Extras)-1].Values, line)
	case "synonyms":
		return addDefinitions(&abi.Synonyms, line)
	case "peers":
		return addDefinitions(&abi.PeerSynonyms, line)
	case "lengths":
		return addDefinitions(&abi.lengths, line)
	case "kind":
		kind := &abi.Kinds[len(abi.Kinds)-1]
		kind.patterns = append(kind.patterns, strings.Fields(line)...)
		return nil
	}
	return fmt.Errorf("unknown section %q", section)
}

func addDefinitions(list *[]Definition, line string) error {
	for word := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(word, "=")
		if name == "" || value == "" {
			return fmt.Errorf("%q is not NAME=VALUE", word)
		}
		*list = append(*list, Definition{name, value})
	}
	return nil
}

// addFunctions adds the function of a line with its other forms and its twins.
func addFunctions(list *[]Function, topic, line string) error {
	parts := functionSyntax.FindStringSubmatch(line)
	if parts == nil {
		return fmt.Errorf("%q is not Name(parameters)", line)
	}
	f := Function{Name: parts[1], Meaning: parts[1], Topic: topic, Returns: "int"}
	forms := []Form{Blocking}
	for option := range strings.FieldsSeq(parts[3]) {
		switch key, value, _ := strings.Cut(option, "="); {
		case option == "forms":
			forms = append(forms, Immediate, Persistent)
		case key == "returns" && value != "":
			f.Returns = value
		case key == "as" && value != "":
			f.Meaning = value
		default:
			return fmt.Errorf("unknown option %q", option)
		}
	}
	plain, large, err := parseParams(parts[2])
	if err != nil {
		return err
	}
	for _, form := range forms {
		f.Params = plain
		*list = append(*list, f.in(form))
		if !slices.Equal(plain, large) {
			f.Params = large
			twin := f.in(form)
			twin.Name, twin.Large = twin.Name+"_c", true
			*list = append(*list, twin)
		}
	}
	return nil
}

func parseParams(text string) (plain, large []Param, err error) {
	if text == "" {
		return nil, nil, nil
	}
	for param := range strings.SplitSeq(text, ", ") {
		if param == Ellipsis {
			plain, large = append(plain, Param{Type: Ellipsis}), append(large, Param{Type: Ellipsis})
			continue
		}
		m := paramSyntax.FindStringSubmatch(param)
		if m == nil || m[3]+m[4] == "" {
			return nil, nil, fmt.Errorf("%q is not a parameter", param)
		}
		p := Param{Result: m[1] != "", Const: m[2] != "", Type: m[3], Stars: len(m[1]) + len(m[5]), Name: m[6], Array: m[7]}
		plain = append(plain, p)
		p.Type = cmp.Or(m[4], m[3])
		large = append(large, p)
	}
	return plain, large, nil
}

func (f Function) in(form Form) Function {
	request := Param{Name: "request", Type: "Request", Stars: 1, Result: true}
	switch f.Form = form; form {
	case Immediate:
		f.Name = "I" + strings.ToLower(f.Name[:1]) + f.Name[1:]
		f.Params = append(slices.Clip(f.Params), request)
	case Persistent:
		f.Name += "_init"
		f.Params = append(slices.Clip(f.Params), Param{Name: "info", Type: "Info"}, request)
	}
	return f
}
