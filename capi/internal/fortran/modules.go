package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/navette-mpi/navette/capi/internal/table"
)

//go:embed modules.tmpl
var modulesTemplate string

var numberTypes = map[string]string{"int": "integer", "Aint": "integer(8)", "Offset": "integer(8)", "Count": "integer(8)", "double": "real(8)"}

// modules returns the source of the modules, which capi/wrappers/find-modules adapts to a compiler.
func modules(abi *table.ABI, all []procedure) (string, error) {
	var source strings.Builder
	err := template.Must(template.New("").Funcs(template.FuncMap{"list": func(items ...any) []any { return items }}).Parse(modulesTemplate)).Execute(&source, map[string]any{
		"Notice": notice, "Handles": handleTypes(abi), "Constants": integerConstants(abi), "Sentinels": declareSentinels(sentinels, "navette_"),
		"MPI": []string{handleConstants(abi, false), declareSentinels(statusSentinels, "navette_"), predefinedCallbacks(abi, false)},
		"F08": []string{handleConstants(abi, true), declareSentinels(typedStatusSentinels, "navette_f08_"), predefinedCallbacks(abi, true)},

		"MPIInterfaces": plainInterfaces(all), "F08Interfaces": typedInterfaces(all),
	})
	return source.String(), err
}

// plainInterfaces are those of the module mpi. Few are generic, so that an array may be passed by its first element.
func plainInterfaces(all []procedure) (blocks []string) {
	for i, p := range all {
		name := p.prefix + p.Name
		switch {
		case p.Large:
		case p.has(allocation):
			withPointer := p
			withPointer.Name += "_cptr"
			blocks = append(blocks, block(name, p.body(name, false), withPointer.body(name+"_cptr", false)))
		case p.Name == "Psend_init" || p.Name == "Precv_init": // whose count was large before MPI 5.0
			blocks = append(blocks, block(name, p.body(name, false), all[i+1].body(name+"_c", false)))
		default:
			blocks = append(blocks, block("", p.body(name, false)))
		}
	}
	return blocks
}

// typedInterfaces are those of mpi_f08, where each generic name stands for a procedure and its large-count twin.
func typedInterfaces(all []procedure) (blocks []string) {
	for i, p := range all {
		if p.Large || !p.inF08() {
			continue
		}
		bodies := []string{p.body(p.specific(), true)}
		if i+1 < len(all) && all[i+1].Large {
			switch twin := all[i+1]; {
			case p.has(callback): // which a generic name cannot tell apart
				blocks = append(blocks, block(twin.prefix+twin.Name, twin.body(twin.specific(), true)))
			case twin.body("", true) != p.body("", true): // as when an address becomes a count, of the same kind
				bodies = append(bodies, twin.body(twin.specific(), true))
			}
		}
		blocks = append(blocks, block(p.prefix+p.Name, bodies...))
	}
	return blocks
}

func block(generic string, bodies ...string) string {
	return strings.TrimSpace("interface "+generic) + "\n" + strings.Join(bodies, "\n") + "\nend interface"
}

// specific is the standard's name for the procedure behind a generic name of mpi_f08.
func (p procedure) specific() string {
	if p.hasChoice() {
		return p.prefix + p.Name + "_f08ts"
	}
	return p.prefix + p.Name + "_f08"
}

// body returns an interface body. It is one line, unless there is a directive.
func (p procedure) body(name string, typed bool) string {
	var keywords, types, unchecked []string
	entities := map[string][]string{}
	add := func(typ, keyword, shape string) {
		if !slices.Contains(types, typ) {
			types = append(types, typ)
		}
		keywords, entities[typ] = append(keywords, keyword), append(entities[typ], keyword+shape)
	}
	for _, a := range p.passed() {
		typ := p.typeOf(a, typed)
		if add(typ, a.keyword, a.shape(typed)); typ == anyArray {
			unchecked = append(unchecked, a.keyword)
		}
	}
	if p.hasIerror() && typed {
		add("integer, optional, intent(out)", "ierror", "")
	} else if p.hasIerror() {
		add("integer", "ierror", "")
	}
	unit, result := "subroutine", ""
	if p.isFunction() {
		unit, result = "function", numberTypes[p.Returns]+" "
	}
	line := fmt.Sprintf("%s%s %s(%s)", result, unit, name, strings.Join(keywords, ", "))
	if typed && p.asynchronous() && name != "" {
		line += fmt.Sprintf(` bind(C, name="%s_cfi")`, strings.ToLower(name))
	}
	line += "; import"
	for _, typ := range types {
		line += fmt.Sprintf("; %s :: %s", typ, strings.Join(entities[typ], ", "))
	}
	if unchecked != nil {
		return fmt.Sprintf("%s\n!GCC$ ATTRIBUTES NO_ARG_CHECK :: %s\nend %s", line, strings.Join(unchecked, ", "), unit)
	}
	return line + "; end " + unit
}

const anyArray = "type(*), dimension(*)"

// typeOf returns the type and attributes of an argument, in mpi_f08 if typed.
func (p procedure) typeOf(a argument, typed bool) string {
	if !typed {
		return p.plainType(a)
	}
	switch a.sort {
	case buffer, location:
		return "type(*), dimension(..)" + when(a.Const && a.Name != "location" && a.Name != "base", ", intent(in)") + when(p.asynchronous(), ", asynchronous")
	case callback:
		return "procedure(MPI_" + a.Type + ")"
	case allocation, detached:
		return "type(c_ptr), intent(out)"
	case handle, status:
		return "type(MPI_" + a.Type + ")" + p.intent(a)
	}
	return p.plainType(a) + p.intent(a)
}

func (p procedure) plainType(a argument) string {
	switch a.sort {
	case buffer, location, detached:
		return anyArray
	case callback:
		return "external"
	case logical:
		return "logical"
	case text:
		return "character(*)"
	case integer:
		return numberTypes[a.Type]
	case allocation, opaque:
		if strings.HasSuffix(p.Name, "_cptr") {
			return "type(c_ptr)"
		}
		return "integer" + when(p.inF08(), "(8)")
	}
	return "integer"
}

// intent leaves out that of whatever may be a sentinel or be written in part.
func (p procedure) intent(a argument) string {
	switch {
	case a.sort == opaque && strings.HasSuffix(p.Name, "get_attr"), a.Result:
		return ", intent(out)"
	case a.Const, !a.Pointer(), a.sort == opaque, p.Name == "Cancel":
		return ", intent(in)"
	case a.isArray(), a.sort == status, a.sort == text, a.sort == logical:
		return ""
	}
	return ", intent(inout)"
}

func (a argument) shape(typed bool) string {
	switch {
	case a.sort == status && !typed:
		return "(MPI_STATUS_SIZE" + when(a.isArray(), ", *") + ")"
	case a.Array == "[][3]":
		return "(3, *)"
	case a.sort == text && a.Stars == 2:
		return "(count, *)"
	}
	return when(a.isArray() && (a.sort != text || a.Stars > 0), "(*)")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
