package source

import (
	"reflect"
	"slices"
	"testing"
)

type converted int

func (converted) String() string { return "converted" }

type onlyAsserted struct{ n int }

func (onlyAsserted) String() string { return "never" }

func TestTypesAreFoundByName(t *testing.T) {
	type local struct{ a, b int }
	for _, value := range []any{0, converted(0), local{1, 2}, &local{}, []local{}, [3]local{}, map[local]bool{}, struct{ local }{}} {
		if want := reflect.TypeOf(value); !slices.Contains(TypesNamed(want.String()), want) {
			t.Errorf("%v is not found", want)
		}
	}
	if found := TypesNamed("source.absent"); found != nil {
		t.Errorf("found %v", found)
	}
}

var held any

func TestMethodsThatTheLinkerDroppedAreNoticed(t *testing.T) {
	if v, ok := held.(onlyAsserted); ok { // which links the type
		t.Fatal(v.n)
	}
	if found := TypesNamed("source.onlyAsserted"); len(found) != 1 || Printable(found[0]) {
		t.Errorf("found %v, or it counts as printable", found)
	}
	if !Printable(reflect.TypeFor[converted]()) {
		t.Error("a type with its methods does not count as printable")
	}
}
