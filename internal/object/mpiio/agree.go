package mpiio

import (
	"bytes"
	"cmp"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

const maxTerms = 6

// A ballot is figures that all ranks combine in one reduction.
type ballot struct {
	failed      int64 // the greatest of the failed ranks' distances from the end, and a class
	most, least [maxTerms]int64
	sum         [3]int64
}

var count = reduce.New(func(a, b ballot) ballot {
	a.failed = max(a.failed, b.failed)
	for i := range a.most {
		a.most[i], a.least[i] = max(a.most[i], b.most[i]), min(a.least[i], b.least[i])
	}
	for i := range a.sum {
		a.sum[i] += min(b.sum[i], 1<<62-a.sum[i])
	}
	return a
}, true)

// bufferOf is for values that consist of integers.
func bufferOf[T any](value *T) datatype.Buffer {
	b, err := datatype.Slice(unsafe.Slice(value, 1))
	if err != nil {
		panic(err)
	}
	return b
}

func number(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// poll combines the ballots of all ranks. If any has failed, all return an error:
// their own, or else that of the lowest.
func (f *File) poll(failure error, b ballot) (ballot, error) {
	if failure != nil {
		b.failed = int64(f.comm.Size()-f.comm.Rank())<<8 | int64(uint8(fault.ClassOf(failure)))
	}
	if err := f.comm.Allreduce(bufferOf(&b), bufferOf(&b), count); err != nil || b.failed == 0 {
		return b, cmp.Or(failure, err)
	}
	culprit, text := f.comm.Size()-int(b.failed>>8), make([]byte, 512)
	if failure != nil {
		copy(text, failure.Error())
	}
	if err := f.comm.Bcast(datatype.BytesOf(text), culprit); failure != nil || err != nil {
		return b, cmp.Or(failure, err)
	}
	return b, fault.Echo(fault.New(fault.Class(uint8(b.failed)), "on rank %d: %s", culprit, bytes.TrimRight(text, "\x00")))
}

// onAnyRank is poll for a condition.
func (f *File) onAnyRank(holds bool, failure error) (bool, error) {
	b, err := f.poll(failure, ballot{most: [maxTerms]int64{number(holds)}})
	return b.most[0] != 0, err
}

// A term is an argument that must be the same on all ranks.
type term struct {
	name  string
	value int64
	// settle is nil unless a difference is a harmless breach. It gets the least value.
	settle func(int64)
}

// agree returns once all ranks have called it, with an error if any has failed or they differ.
func (f *File) agree(failure error, terms ...term) error {
	var b ballot
	for i, t := range terms {
		b.most[i], b.least[i] = t.value, t.value
	}
	b, err := f.poll(failure, b)
	for i, t := range terms {
		if err != nil || b.most[i] == b.least[i] {
			continue
		}
		err = fault.New(fault.NotSame, "the ranks differ in the %s, which must be the same on all", t.name)
		if t.settle != nil && f.strictRanks == 0 {
			err = fault.Breach(err)
			t.settle(b.least[i])
		}
	}
	return err
}

// lead has rank 0 do something for all, and gives all the outcome, which is not negative.
func (f *File) lead(do func() (int, error)) (int, error) {
	var result int
	var failure error
	if f.comm.Rank() == 0 {
		result, failure = do()
	}
	b, err := f.poll(failure, ballot{most: [maxTerms]int64{int64(result)}})
	return int(b.most[0]), err
}
