package comm

import (
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/group"
)

func FuzzParseCreation(f *testing.F) {
	f.Add((&creationMessage{id: 5, members: group.World(1, 9), route: group.World(1, 9)}).encode())
	f.Add((&creationMessage{failure: errNullGroup}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := parseCreation(data)
		if err != nil {
			return
		}
		again, err := parseCreation(n.encode())
		if err != nil || !slices.Equal(again.encode(), n.encode()) {
			t.Fatalf("%+v came back as %+v, %v", n, again, err)
		}
	})
}
