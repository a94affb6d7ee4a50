package main

import (
	"slices"
	"strings"
)

// reach returns, as expressions of C, how many elements of which datatype a call takes from a buffer that it
// copies. The count is empty where it depends on an array of counts, and comes to zero where the buffer is ignored.
func (p procedure) reach(buffer string) (count, datatype string) {
	side := strings.TrimSuffix(buffer, "buf")
	first := func(names ...string) string {
		if i := slices.IndexFunc(names, func(name string) bool { return p.find(name) >= 0 }); i >= 0 {
			return names[i]
		}
		return ""
	}
	if size := first(side + "size"); size != "" {
		return "*" + size, "MPI_BYTE"
	}
	if count = first(side+"count", "count"); count == "" || p.Topic != "Collectives" {
		return "", ""
	}
	count = "(MPI_Count)*" + count
	if blocks := p.blocks(side); blocks != "" {
		count += " * shape_of(in_fComm(*comm))." + blocks
	}
	switch atRootOnly := (side == "send") == strings.HasPrefix(p.Meaning, "Scatter"); {
	case p.find("root") < 0:
	case atRootOnly:
		count = "fortran_is_root(in_rank(*root), in_fComm(*comm)) ? " + count + " : 0"
	default:
		count = "*root >= 0 ? " + count + " : 0"
	}
	return count, "in_fDatatype(*" + first(side+"type", "datatype") + ")"
}

// blocks names the field of struct shape that counts the blocks of one side, unless there is one block.
func (p procedure) blocks(side string) string {
	switch p.Meaning + " " + side {
	case "Alltoall send", "Alltoall recv", "Allgather recv", "Gather recv", "Scatter send":
		return "peers"
	case "Neighbor_alltoall send":
		return "outdegree"
	case "Neighbor_alltoall recv", "Neighbor_allgather recv":
		return "indegree"
	}
	return ""
}
