// A Go program that reaches MPI through C, which the library must refuse.
package main

// #cgo pkg-config: navette
// #include <mpi.h>
import "C"

func main() { C.MPI_Init(nil, nil) }
