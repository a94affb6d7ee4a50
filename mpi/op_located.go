package mpi

import (
	"reflect"
	"sync"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// Located is a value and where it was found, such as a rank or a global index.
type Located[V Real] struct {
	Value V
	Index int
}

// MinLoc keeps the least value, and of equal ones the lowest index. A NaN wins.
func MinLoc[V Real]() Reduction[Located[V]] { return Reduction[Located[V]]{locatorsOf[V]().least} }

// MaxLoc keeps the greatest value, and of equal ones the lowest index. A NaN wins.
func MaxLoc[V Real]() Reduction[Located[V]] { return Reduction[Located[V]]{locatorsOf[V]().greatest} }

type locators struct{ least, greatest *reduce.Op }

var locatorsByValue sync.Map // reflect.Type to locators

func locatorsOf[V Real]() locators {
	known, ok := locatorsByValue.Load(reflect.TypeFor[V]())
	if !ok {
		pair := typeOfNumbers[Located[V]]()
		kind, _ := typeOfNumbers[V]().Basic()
		known, _ = locatorsByValue.LoadOrStore(reflect.TypeFor[V](),
			locators{reduce.Locating(reduce.MinLoc, pair, kind), reduce.Locating(reduce.MaxLoc, pair, kind)})
	}
	return known.(locators)
}

// typeOfNumbers is datatype.Of for a T that is known to hold no pointers.
func typeOfNumbers[T any]() *datatype.Type {
	t, err := datatype.Of[T]()
	if err != nil {
		panic(err)
	}
	return t
}
