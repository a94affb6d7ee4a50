//go:build ctests

package mirror

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"
)

type inner struct {
	flag  bool   `c:"shared"`
	count uint16 `c:"shared"`
}

type embedded struct {
	_     int32
	depth int32 `c:"shared"`
}

type outer struct {
	_ string
	embedded
	pair    [2]inner              `c:"shared"`
	next    atomic.Pointer[outer] `c:"shared"`
	word    atomic.Uint64         `c:"shared"`
	items   []*inner              `c:"shared"`
	failure error                 `c:"shared"`
	name    string                `c:"opaque"`
	_       byte
}

func TestTheCompilerLaysOutTheHeaderAsGoDoes(t *testing.T) {
	var o outer
	program := "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n" +
		Contract{Roots: []reflect.Type{reflect.TypeOf(&o).Elem()}, Constants: map[string]int{"SIZE": int(unsafe.Sizeof(o))}}.Header() +
		"_Static_assert(sizeof(struct mirror_outer) == SIZE, \"size\");\n"
	for member, offset := range map[string]uintptr{
		"depth": unsafe.Offsetof(o.depth), "pair[0].flag": unsafe.Offsetof(o.pair) + unsafe.Offsetof(o.pair[0].flag),
		"pair[1].count": unsafe.Offsetof(o.pair) + unsafe.Sizeof(o.pair[0]) + unsafe.Offsetof(o.pair[1].count),
		"next":          unsafe.Offsetof(o.next), "word": unsafe.Offsetof(o.word), "items.at": unsafe.Offsetof(o.items),
		"failure.type": unsafe.Offsetof(o.failure), "name": unsafe.Offsetof(o.name),
	} {
		program += fmt.Sprintf("_Static_assert(offsetof(struct mirror_outer, %s) == %d, %[1]q);\n", member, offset)
	}
	compile := exec.CommandContext(t.Context(), "cc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", "-xc", "-")
	compile.Stdin = strings.NewReader(program)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s\n%s", err, output, program)
	}
}
