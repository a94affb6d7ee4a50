package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// hookKinds gives a function the hook.Kind of the first pattern that matches
// "topic: meaning". The others do not communicate, and tools do not see them.
var hookKinds = []struct {
	pattern *regexp.Regexp
	kind    string
}{
	{regexp.MustCompile(`errhandler|keyval|_attr$|_name$|_[gs]et_(info|group)|Reduce_local|Dims_create|^Point-to-point: .*_init$`), ""},
	{regexp.MustCompile(`^Point-to-point: (?i:.*sendrecv)`), "Exchange"},
	{regexp.MustCompile(`^Point-to-point: (?i:.*send)`), "Send"},
	{regexp.MustCompile(`^Point-to-point: (?i:.*recv)`), "Receive"},
	{regexp.MustCompile(`^Point-to-point: (?i:.*probe)`), "Probe"},
	{regexp.MustCompile(`^(Point-to-point|Sessions): .*(detach|flush)`), "Completion"},
	{regexp.MustCompile(`: (Start|Pready)`), "Start"},
	{regexp.MustCompile(`: (Wait|Test(all|any|some)?$|Cancel|Request_get_status|Parrived)`), "Completion"},
	{regexp.MustCompile(`^Collectives: `), "Collective"},
	{regexp.MustCompile(`^(Communicators|Topologies): .*_(create|i?dup|split|merge|sub)`), "Constructor"},
	{regexp.MustCompile(`: Comm_(accept|connect|disconnect|join|spawn)`), "Constructor"},
	{regexp.MustCompile(`^One-sided communication: `), "OneSided"},
	{regexp.MustCompile(`^Files: File_(open|close|i?read|i?write|sync|set_|preallocate|seek_shared)`), "File"},
}

func hookKind(f table.Function) string {
	for _, rule := range hookKinds {
		if rule.pattern.MatchString(f.Topic + ": " + f.Meaning) {
			return rule.kind
		}
	}
	return ""
}

// goLayouts returns the table that says where each call has the arguments that tools see.
func goLayouts(abi *table.ABI) []byte {
	var p page
	p.beginGo("dispatch", "internal/diag/hook")
	p.line("var layouts = [len(entries)]layout{")
	for number, f := range abi.Functions {
		if kind := hookKind(f); kind != "" {
			p.line("%d: {kind: hook.%s%s}, // %s", number, kind, layout(f, kind), f.Name)
		}
	}
	p.line("}")
	return p.Bytes()
}

// layout returns the fields of dispatch.layout, which count arguments from 1.
func layout(f table.Function, kind string) (fields string) {
	params := f.Passed()
	field := func(name string, accepts func(table.Param) bool) {
		if i := slices.IndexFunc(params, func(p table.Param) bool { return !p.Pointer() && accepts(p) }); i >= 0 {
			fields += fmt.Sprintf(", %s: %d", name, i+1)
		}
	}
	named := func(names ...string) func(table.Param) bool {
		return func(p table.Param) bool { return slices.Contains(names, p.Name) }
	}
	field("comm", func(p table.Param) bool { return p.Type == "Comm" || p.Type == "Win" || p.Type == "File" })
	field("op", func(p table.Param) bool { return p.Type == "Op" })
	field("peer", named("dest", "source", "root", "target_rank", "rank"))
	field("tag", named("tag", "sendtag"))
	if kind == "Exchange" {
		field("from", named("source"))
		field("fromTag", named("recvtag"))
	}
	if counts := bufferCounts(params); len(counts) > 0 {
		if strings.HasPrefix(f.Meaning, "Scatter") {
			slices.Reverse(counts)
		}
		fields += ", buffers: []position{" + strings.Join(counts, ", ") + "}"
	} else if kind == "OneSided" {
		field("element", func(p table.Param) bool { return p.Type == "Datatype" })
	}
	return fields
}

// bufferCounts returns the positions of the counts that lie between an address and a datatype.
func bufferCounts(params []table.Param) (counts []string) {
	for i := 1; i+1 < len(params); i++ {
		if params[i-1].Type == "void" && !params[i].Pointer() && params[i+1].Type == "Datatype" && !params[i+1].Pointer() {
			counts = append(counts, fmt.Sprint(i+1))
		}
	}
	return counts
}
