package main

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// cCalls returns call_Name for each function, which every ABI and language enters by. It
// puts the arguments in an array of words and crosses into Go with its position in the table.
func cCalls(abi *table.ABI, written implementations) []byte {
	var p page
	p.line("/* %s */\n\n#ifndef NAVETTE_CALLS_H\n#define NAVETTE_CALLS_H\n\n#include \"local.h\"\n\n#include \"../fast/fast.h\"\n", notice)
	for number, f := range abi.Functions {
		if !variadic(f) {
			p.line("INLINE %s { %s }", f.Declaration("call_"), callBody(fmt.Sprint(number), f, written))
		}
	}
	for number, f := range abi.Extensions {
		p.line("INLINE %s { %s }", f.Declaration("call_"), callBody(fmt.Sprint("NAVETTE_CALL_EXTENSIONS - ", number), f, written))
	}
	p.line("\n#endif")
	return p.Bytes()
}

func callBody(number string, f table.Function, written implementations) (body string) {
	arguments := strings.Join(paramNames(f), ", ")
	mayDecline, local := written.inC[f.Name]
	switch {
	case convertsHandle(f) && f.Returns == "int":
		return fmt.Sprintf("return handle_to_int((word)%s);", arguments)
	case convertsHandle(f):
		return fmt.Sprintf("return (MPI_%s)handle_from_int(%s);", f.Returns, arguments)
	case local && !mayDecline:
		return fmt.Sprintf("return local_%s(%s);", f.Name, arguments)
	case local:
		body = fmt.Sprintf("if (local_%s(%s)) return MPI_SUCCESS; ", f.Name, arguments)
	}
	if revised, fast := written.fast[strings.TrimSuffix(f.Name, "_c")]; fast {
		body = fastCall(number, f, revised)
	}
	var words []string
	for _, name := range paramNames(f) {
		words = append(words, "(word)"+name)
	}
	for len(words) < 4 { // room for an error handler's call
		words = append(words, "0")
	}
	return body + fmt.Sprintf("return cross(%s, (word[]){%s});", number, strings.Join(words, ", "))
}

// fastCall offers a call to the fast path, where a function and its large-count twin are one.
func fastCall(number string, f table.Function, revised []string) string {
	arguments := paramNames(f)
	for i, name := range arguments {
		if slices.Contains(revised, name) {
			arguments[i] = "&" + name
		}
	}
	return fmt.Sprintf("if (begin_fast(%s) && end_fast(navette_fast_%s(%s))) return MPI_SUCCESS; ",
		number, strings.TrimSuffix(f.Name, "_c"), strings.Join(arguments, ", "))
}

func paramNames(f table.Function) (names []string) {
	for _, p := range f.Passed() {
		names = append(names, p.Name)
	}
	return names
}

func variadic(f table.Function) bool {
	return slices.ContainsFunc(f.Params, func(p table.Param) bool { return p.Type == table.Ellipsis })
}

// variadicBody hands the rest of the arguments to the function of local.h.
func variadicBody(f table.Function) string {
	names := paramNames(f)
	return fmt.Sprintf("va_list rest; va_start(rest, %s); int code = local_%s(%s, rest); va_end(rest); return code;",
		names[len(names)-1], f.Name, strings.Join(names, ", "))
}

// entries returns the exported functions of the standard ABI.
func entries(abi *table.ABI) []byte {
	var p page
	p.line("/* %s */\n\n#include \"../../shim/calls_gen.h\"\n", notice)
	for prefix, f := range exported(abi) {
		body := fmt.Sprintf("return call_%s(%s);", f.Name, strings.Join(paramNames(f), ", "))
		if variadic(f) {
			body = variadicBody(f)
		}
		p.line("ENTRY(%s%s, %s, %s) { %s }", prefix, f.Name, table.CName(f.Returns), f.Signature(table.Param.Declaration), body)
	}
	writeSynonyms(&p, abi.Synonyms)
	return p.Bytes()
}

// exported yields the functions and the extensions, each with its prefix.
func exported(abi *table.ABI) func(yield func(string, table.Function) bool) {
	return func(yield func(string, table.Function) bool) {
		for i, f := range slices.Concat(abi.Functions, abi.Extensions) {
			prefix := "MPI_"
			if i >= len(abi.Functions) {
				prefix = "MPIX_"
			}
			if !yield(prefix, f) {
				return
			}
		}
	}
}

func writeSynonyms(p *page, synonyms []table.Definition) {
	for _, s := range synonyms {
		p.line("SYNONYM(%s, MPI_%s)", table.CName(s.Name), s.Value)
	}
}

// numbering returns what the C library knows of the calls by their numbers.
func numbering(abi *table.ABI) []byte {
	var p page
	p.line("/* %s */\n\n#include \"shim.h\"\n", notice)
	p.line("const uint32_t navette_fingerprint = %#x;\n", fingerprint(abi))
	p.line("const char *const navette_call_names[] = {")
	for _, f := range abi.Functions {
		p.line("    \"MPI_%s\",", f.Name)
	}
	p.line("};")
	return p.Bytes()
}

// fingerprint identifies the numbering that the two libraries must share.
func fingerprint(abi *table.ABI) uint32 {
	sum := crc32.NewIEEE()
	for _, f := range abi.Functions {
		fmt.Fprintln(sum, f.Declaration(""))
	}
	return sum.Sum32()
}
