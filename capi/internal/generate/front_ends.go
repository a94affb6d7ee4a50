package main

import (
	"os"
	"path/filepath"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// addFrontEnds adds the generated C of every ABI to files.
func addFrontEnds(files map[string][]byte, root string, abi *table.ABI, written implementations) error {
	files["capi/shim/calls_gen.h"] = cCalls(abi, written)
	files["capi/shim/numbering_gen.c"] = numbering(abi)
	files["capi/abi/standard/entries_gen.c"] = entries(abi)
	peers, err := table.Peers()
	if err != nil {
		return err
	}
	for _, facts := range append(peers, abi.OwnFacts()) {
		files["capi/abi/"+facts.Name+"/facts_gen.h"] = factsHeader(abi, facts)
	}
	irregular, err := os.ReadFile(filepath.Join(root, "capi/abi/peer/irregular.h"))
	if err != nil {
		return err
	}
	files["capi/abi/peer/entries_gen.c"], err = peerEntries(abi, irregular)
	return err
}
