package main

import (
	"iter"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// coverage returns the manual's page of what works and what does not.
func coverage(abi *table.ABI, written implementations) []byte {
	var summary, lists page
	working := 0
	for topic, functions := range byTopic(abi) {
		var missing []string
		for _, f := range functions {
			if !written.supports(f) {
				missing = append(missing, "`MPI_"+f.Name+"`")
			}
		}
		working += len(functions) - len(missing)
		summary.line("| %s | %d | %d |", topic, len(functions)-len(missing), len(missing))
		if missing != nil {
			lists.line("\n### %s\n", topic)
			for row := range slices.Chunk(missing, 4) {
				lists.line("%s", strings.Join(row, " "))
			}
		}
	}
	var p page
	p.line("<!-- %s -->\n\n# Coverage of the C interface\n", notice)
	p.line("The library exports all %d functions of the standard ABI, each with its `PMPI_` twin. %d work.", len(abi.Functions), working)
	p.line("\n| Topic | Working | Unsupported |\n|---|--:|--:|\n%s", strings.TrimSpace(summary.String()))
	if working < len(abi.Functions) {
		p.line("\n## Functions that fail with `MPI_ERR_UNSUPPORTED_OPERATION`")
	}
	return append(p.Bytes(), lists.Bytes()...)
}

// byTopic yields the functions of each section of the table.
func byTopic(abi *table.ABI) iter.Seq2[string, []table.Function] {
	return func(yield func(string, []table.Function) bool) {
		start := 0
		for end, f := range abi.Functions {
			if end+1 == len(abi.Functions) || abi.Functions[end+1].Topic != f.Topic {
				if !yield(f.Topic, abi.Functions[start:end+1]) {
					return
				}
				start = end + 1
			}
		}
	}
}
