package bind

import "testing"

func TestManyErrorCodesComeAndGo(t *testing.T) {
	const classes, first = 20000, MPI_ERR_LASTCODE + 1
	wantLast := func(want int) {
		t.Helper()
		if got := int(lastUsed); got != want {
			t.Fatalf("MPI_LASTUSEDCODE is %d, want %d", got, want)
		}
	}
	for range 2 { // the second round gets the same numbers
		for i := range classes {
			class := mpiAddErrorClass()
			if code, err := mpiAddErrorCode(class); err != nil || class != first+2*i || code != class+1 {
				t.Fatalf("pair %d: class %d, code %d, %v", i, class, code, err)
			}
			wantLast(class)
		}
		if mpiRemoveErrorClass(first) == nil {
			t.Fatal("a class was removed before its code")
		}
		for class := first + 2*(classes-1); class >= first; class -= 2 {
			wantLast(class)
			if err := mpiRemoveErrorCode(class + 1); err != nil {
				t.Fatal(err)
			}
			if err := mpiRemoveErrorClass(class); err != nil {
				t.Fatal(err)
			}
		}
		wantLast(MPI_ERR_LASTCODE)
	}
}

func TestAddedCodesAreRemovedInOrder(t *testing.T) {
	class := mpiAddErrorClass()
	code, _ := mpiAddErrorCode(class)
	steps := []struct {
		err  error
		want int
	}{
		{mpiAddErrorString(code, "text"), MPI_SUCCESS},
		{mpiAddErrorString(MPI_ERR_RANK, "text"), MPI_ERR_ARG},
		{mpiRemoveErrorClass(class), MPI_ERR_ARG},
		{mpiRemoveErrorCode(code), MPI_ERR_ARG},
		{mpiRemoveErrorString(code), MPI_SUCCESS},
		{mpiRemoveErrorClass(code), MPI_ERR_ARG},
		{mpiRemoveErrorCode(code), MPI_SUCCESS},
		{mpiRemoveErrorClass(class), MPI_SUCCESS},
	}
	for i, step := range steps {
		if codeOf(step.err) != step.want {
			t.Errorf("step %d: %v, want code %d", i, step.err, step.want)
		}
	}
	if last := lastUsed; last != MPI_ERR_LASTCODE {
		t.Errorf("MPI_LASTUSEDCODE is %d", last)
	}
}
