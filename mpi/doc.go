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
