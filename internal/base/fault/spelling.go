package fault

import (
	"cmp"
	"strings"
)

// language is "C" in the C library, whose link sets it. A program has one face, and errors are made before it could say which.
var language string

// namesInC are the names of Go's interface that the layers below it use in messages.
var namesInC = map[string]string{
	"ProcNull": "MPI_PROC_NULL", "AnySource": "MPI_ANY_SOURCE", "AnyTag": "MPI_ANY_TAG", "Undefined": "MPI_UNDEFINED", "Root": "MPI_ROOT",
	"Finalize": "MPI_Finalize", "Dup": "MPI_Comm_dup", "DimsCreate": "MPI_Dims_create", "Pready": "MPI_Pready",
	"Sendrecv": "MPI_Sendrecv", "Irecv": "MPI_Irecv", "SetView": "MPI_File_set_view", "SetAtomicity": "MPI_File_set_atomicity",
	"nil": "NULL", "goroutine": "thread", "goroutines": "threads",

	"Barrier": "MPI_Barrier", "Bcast": "MPI_Bcast", "Reduce": "MPI_Reduce", "Allreduce": "MPI_Allreduce", "Scan": "MPI_Scan", "Exscan": "MPI_Exscan",
	"Gather": "MPI_Gather", "Gatherv": "MPI_Gatherv", "Scatter": "MPI_Scatter", "Scatterv": "MPI_Scatterv",
	"Allgather": "MPI_Allgather", "Allgatherv": "MPI_Allgatherv", "Alltoall": "MPI_Alltoall", "Alltoallv": "MPI_Alltoallv",
	"ReduceScatter": "MPI_Reduce_scatter", "NeighborAllgather": "MPI_Neighbor_allgather", "NeighborAlltoall": "MPI_Neighbor_alltoall",

	"int8": "int8_t", "int16": "int16_t", "int32": "int32_t", "int64": "int64_t",
	"uint8": "uint8_t", "uint16": "uint16_t", "uint32": "uint32_t", "uint64": "uint64_t",
	"float32": "float", "float64": "double", "complex64": "float complex", "complex128": "double complex",
}

// windowNamesInC mean other calls outside the errors of class RMASync.
var windowNamesInC = map[string]string{
	"Fence": "MPI_Win_fence", "Start": "MPI_Win_start", "Complete": "MPI_Win_complete", "Post": "MPI_Win_post",
	"Wait": "MPI_Win_wait", "Test": "MPI_Win_test", "Free": "MPI_Win_free",
	"Lock": "MPI_Win_lock", "Unlock": "MPI_Win_unlock", "LockAll": "MPI_Win_lock_all", "UnlockAll": "MPI_Win_unlock_all",
}

// Spell puts the names in a text of the library's own as the program's language has them.
// It is not for text that a user gave.
func Spell(text string) string { return respell(text, namesInC) }

func respell(text string, names map[string]string) string {
	if language != "C" {
		return text
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		name := strings.TrimRight(word, ",:;")
		words[i] = cmp.Or(names[name], name) + word[len(name):]
	}
	return strings.Join(words, " ")
}
