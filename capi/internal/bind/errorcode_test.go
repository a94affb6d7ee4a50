package bind

import "testing"

func TestManyErrorCodesComeAndGo(t *testing.T) {
	const classes, first = 20000, MPI_ERR_LASTCODE + 1
	wantLast := func(want int) {
		t.Helper()
		if got := int(*environmentAttribute(MPI_LASTUSEDCODE)); got != want {
			t.Fatalf("MPI_LASTUSEDCODE is %d, want %d", got, want)
		}
	}
	for range 2 { // the second round gets the same numbers
		for i := range classes {
			class, _ := mpiAddErrorClass()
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
