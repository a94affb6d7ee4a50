package cmem

import "github.com/navette-mpi/navette/capi/internal/abi"

// A Frame is the arguments of a call, in C's memory. Only as many words exist
// as the function has arguments, or four if that is more.
type Frame [16]int64

// These return an argument by its place, from 0.

func (f *Frame) Int(word int) int           { return int(f[word]) }
func (f *Frame) Address(word int) Address   { return Address(f[word]) }
func (f *Frame) Handle(word int) abi.Handle { return abi.Handle(f[word]) }

// Integers returns an array of int or, if wide, of MPI_Count or MPI_Aint.
func (f *Frame) Integers(word int, wide bool, name string) Integers {
	return Integers{f.Address(word), wide, name}
}

// Handles returns an array of handles.
func (f *Frame) Handles(word int, name string) Handles { return Handles{f.Address(word), name} }

// Text returns room for a string, which must not be NULL.
func (f *Frame) Text(word int, name string) (Text, error) {
	if first := f.Address(word).As[byte](); first != nil {
		return Text{first}, nil
	}
	return Text{}, ErrNull(name)
}
