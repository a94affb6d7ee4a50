package main

import (
	"iter"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// coverage returns the manual's count of functions by topic.
func coverage(abi *table.ABI) []byte {
	var p page
	p.line("<!-- %s -->\n\n# Coverage of the C interface\n", notice)
	p.line("The library implements all %d functions of the standard ABI, each with its `PMPI_` twin.\n", len(abi.Functions))
	p.line("| Topic | Functions |\n|---|--:|")
	for topic, functions := range byTopic(abi) {
		p.line("| %s | %d |", topic, len(functions))
	}
	return p.Bytes()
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
