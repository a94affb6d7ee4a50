package errcode

import (
	"testing"

	"github.com/navette-mpi/navette/capi/internal/abi"
)

func TestManyErrorCodesComeAndGo(t *testing.T) {
	const classes, first = 20000, abi.MPI_ERR_LASTCODE + 1
	wantLast := func(want int) {
		t.Helper()
		if got := int(LastUsed); got != want {
			t.Fatalf("MPI_LASTUSEDCODE is %d, want %d", got, want)
		}
	}
	for range 2 { // the second round gets the same numbers
		for i := range classes {
			class := AddErrorClass()
			if code, err := AddErrorCode(class); err != nil || class != first+2*i || code != class+1 {
				t.Fatalf("pair %d: class %d, code %d, %v", i, class, code, err)
			}
			wantLast(class)
		}
		if RemoveErrorClass(first) == nil {
			t.Fatal("a class was removed before its code")
		}
		for class := first + 2*(classes-1); class >= first; class -= 2 {
			wantLast(class)
			if err := RemoveErrorCode(class + 1); err != nil {
				t.Fatal(err)
			}
			if err := RemoveErrorClass(class); err != nil {
				t.Fatal(err)
			}
		}
		wantLast(abi.MPI_ERR_LASTCODE)
	}
}

func TestAddedCodesAreRemovedInOrder(t *testing.T) {
	class := AddErrorClass()
	code, _ := AddErrorCode(class)
	steps := []struct {
		err  error
		want int
	}{
		{AddErrorString(code, "text"), abi.MPI_SUCCESS},
		{AddErrorString(abi.MPI_ERR_RANK, "text"), abi.MPI_ERR_ARG},
		{RemoveErrorClass(class), abi.MPI_ERR_ARG},
		{RemoveErrorCode(code), abi.MPI_ERR_ARG},
		{RemoveErrorString(code), abi.MPI_SUCCESS},
		{RemoveErrorClass(code), abi.MPI_ERR_ARG},
		{RemoveErrorCode(code), abi.MPI_SUCCESS},
		{RemoveErrorClass(class), abi.MPI_SUCCESS},
	}
	for i, step := range steps {
		if Of(step.err) != step.want {
			t.Errorf("step %d: %v, want code %d", i, step.err, step.want)
		}
	}
	if last := LastUsed; last != abi.MPI_ERR_LASTCODE {
		t.Errorf("MPI_LASTUSEDCODE is %d", last)
	}
}
