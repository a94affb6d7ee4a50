package info

import (
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
)

func keys(t *testing.T, in *Info) (all []string) {
	for n := range in.Len() {
		key, err := in.Key(n)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, key)
	}
	return all
}

func TestKeysKeepTheirOrderAndClonesAreIndependent(t *testing.T) {
	in, err := FromMap(map[string]string{"c": "3", "b": "2", "d": ""})
	if err != nil {
		t.Fatal(err)
	}
	before := in.Clone()
	for _, err := range []error{in.Set("a", "1"), in.Set("b", "two"), in.Delete("c")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := keys(t, in); !slices.Equal(got, []string{"b", "d", "a"}) || in.Map()["b"] != "two" {
		t.Errorf("keys %v, pairs %v", got, in.Map())
	}
	if value, _ := before.Get("b"); value != "2" || !slices.Equal(keys(t, before), []string{"b", "c", "d"}) {
		t.Errorf("the clone changed to %v", before.Map())
	}
}

func TestNilReadsAsEmpty(t *testing.T) {
	var null *Info
	if _, ok := null.Get("a"); ok || null.Len() != 0 || null.Clone().Set("a", "1") != nil {
		t.Error("a nil info is not an empty one")
	}
}

func TestBadPairsAreRefused(t *testing.T) {
	in := New()
	_, noSuchNumber := in.Key(0)
	for i, c := range []struct {
		err  error
		want fault.Class
	}{
		{noSuchNumber, fault.Arg},
		{in.Set("", "v"), fault.InfoKey},
		{in.Set(strings.Repeat("k", MaxKey+1), "v"), fault.InfoKey},
		{in.Set("k", strings.Repeat("v", MaxValue+1)), fault.InfoValue},
		{in.Delete("k"), fault.InfoNoKey},
		{in.Set(strings.Repeat("k", MaxKey), strings.Repeat("v", MaxValue)), fault.Success},
	} {
		if fault.ClassOf(c.err) != c.want {
			t.Errorf("case %d: %v, want %v", i, c.err, c.want)
		}
	}
}
