package mpiio

import (
	"bytes"
	"cmp"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

const maxArguments = 6

// A contribution is figures that all ranks combine in one reduction.
type contribution struct {
	failed      int64 // the greatest of the failed ranks' distances from the end, and a class
	most, least [maxArguments]int64
	sum         [3]int64
}

var count = reduce.New(func(a, b contribution) contribution {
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

// combine reduces the contributions of all ranks. If any has failed, all return an error:
// their own, or else that of the lowest.
func (f *File) combine(failure error, b contribution) (contribution, error) {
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
	return b, fault.Secondary(fault.New(fault.Class(uint8(b.failed)), "on rank %d: %s", culprit, bytes.TrimRight(text, "\x00")))
}

// onAnyRank is combine for a condition.
func (f *File) onAnyRank(holds bool, failure error) (bool, error) {
	b, err := f.combine(failure, contribution{most: [maxArguments]int64{number(holds)}})
	return b.most[0] != 0, err
}

// An argument is one that must be the same on all ranks.
type argument struct {
	name  string
	value int64
	// settle is nil unless a difference is a harmless breach. It gets the least value.
	settle func(int64)
}

// agree returns once all ranks have called it, with an error if any has failed or they differ.
func (f *File) agree(failure error, arguments ...argument) error {
	var b contribution
	for i, t := range arguments {
		b.most[i], b.least[i] = t.value, t.value
	}
	b, err := f.combine(failure, b)
	for i, t := range arguments {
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

// onRankZero has rank 0 do something for all, and gives all the outcome, which is not negative.
func (f *File) onRankZero(do func() (int, error)) (int, error) {
	var result int
	var failure error
	if f.comm.Rank() == 0 {
		result, failure = do()
	}
	b, err := f.combine(failure, contribution{most: [maxArguments]int64{int64(result)}})
	return int(b.most[0]), err
}
