// Package mpi is the Message Passing Interface for Go.
//
//	func main() {
//		mpi.Main(func(world *mpi.Comm) error {
//			mine, total := []float64{float64(world.Rank())}, make([]float64, 1)
//			return world.Allreduce(mine, total, mpi.Sum)
//		})
//	}
//
// Start a program with "navette run -n 4 ./program". Started by itself, it is
// rank 0 of 1. Package mpitest runs ranks inside go test.
//
// # Buffers
//
// A buffer is a slice, which gives the element type and the count. Elements are
// numbers, or arrays and structs of them. A trailing [Datatype] picks part of a
// slice. Maps, strings and anything else with pointers go by [Comm.SendValue]
// and its kin.
//
// # Names and arguments
//
// Calls keep the standard's names, as methods of [Comm], [Win] and [File].
// Arguments keep the standard's order, less the counts, and any datatypes or hints
// come last. The forms of a collective are:
//
//	Gather       into the caller's slice
//	Gatherv      the same, for blocks of any lengths, given as Parts
//	Igather      starts it, and returns a Request
//	GatherInit   plans it, and returns a Persistent
//	GatherOne    one element from each rank, returned in a new slice
//	GatherParts  slices of any lengths, which it works out
//	GatherValue  whole Go values
//
// # Collectives
//
// A call works in place if one buffer is exactly the other, or the caller's block
// of it. Calls that move blocks take no datatype, or one for send and one for recv:
// a block is then one instance, and blocks lie one extent apart. Reductions take
// none: they combine whole elements, which may be structs under a [NewOp].
//
// On an intercommunicator the root passes [Root], the rest of its group
// [ProcNull], and the other group the root's rank.
//
// # Goroutines
//
// Every call is safe from any goroutine, and a blocked call holds no thread.
// Operations advance in the background while the program computes. Collectives
// on one communicator match in the order they start, so goroutines that need
// their own use [Comm.Dup] or persistent collectives.
//
// # Errors
//
// An error names the call, the rank and the cause. Test for its class, such as
// [ErrTruncate], with errors.Is.
package mpi
