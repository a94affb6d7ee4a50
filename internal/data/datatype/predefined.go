package datatype

import (
	"runtime"
	"sync"
)

// Named returns the predefined type that the standard calls name, such as
// "MPI_INT", or nil. Synonyms give the same *Type. Fortran's default kinds are
// those of gfortran. MPIX_C_FLOAT16 and MPIX_BFLOAT16 are known too, and
// the markers of MPI-1, MPI_LB and MPI_UB.
func Named(name string) *Type { return named()[name] }

var named = sync.OnceValue(func() map[string]*Type {
	types := map[string]*Type{"MPI_BYTE": Byte, "MPI_LB": newMarker("MPI_LB", lowerMark), "MPI_UB": newMarker("MPI_UB", upperMark)}
	for kind, names := range namesByKind() {
		for _, name := range names {
			types[name] = newBasic(name, kind)
		}
	}
	// External32 fixes these sizes whatever the host's are.
	types["MPI_LONG"].external = 4
	types["MPI_UNSIGNED_LONG"].external = 4
	types["MPI_WCHAR"].external = 2
	types["MPI_AINT"].external = 8

	types["MPI_LONG_LONG_INT"] = types["MPI_LONG_LONG"]
	types["MPI_C_COMPLEX"] = types["MPI_C_FLOAT_COMPLEX"]
	for name, of := range namedPairs {
		pair := newPair(types[of[0]], types[of[1]])
		pair.name, pair.recipe = name, recipe{combiner: CombinerNamed}
		types[name] = pair
		pairs.Store([2]*Type{types[of[0]], types[of[1]]}, pair)
	}
	return types
})

// newMarker returns a type without data that sets one bound of the types that contain it.
func newMarker(name string, bound marks) *Type {
	t := &Type{name: name, marks: bound, align: 1, recipe: recipe{combiner: CombinerNamed}}
	t.compileWire()
	return t.Commit()
}

func namesByKind() map[Kind][]string {
	names := map[Kind][]string{
		Raw:               {"MPI_PACKED"},
		Char:              {"MPI_CHAR", "MPI_CHARACTER"},
		WideChar:          {"MPI_WCHAR"},
		Bool:              {"MPI_C_BOOL", "MPI_CXX_BOOL", "MPI_LOGICAL1"},
		Logical16:         {"MPI_LOGICAL2"},
		Logical32:         {"MPI_LOGICAL", "MPI_LOGICAL4"},
		Logical64:         {"MPI_LOGICAL8"},
		Logical128:        {"MPI_LOGICAL16"},
		Int8:              {"MPI_SIGNED_CHAR", "MPI_INT8_T", "MPI_INTEGER1"},
		Int16:             {"MPI_SHORT", "MPI_INT16_T", "MPI_INTEGER2"},
		Int32:             {"MPI_INT", "MPI_INT32_T", "MPI_INTEGER", "MPI_INTEGER4"},
		Int64:             {"MPI_LONG_LONG", "MPI_INT64_T", "MPI_INTEGER8", "MPI_COUNT", "MPI_OFFSET"},
		Int128:            {"MPI_INTEGER16"},
		Uint8:             {"MPI_UNSIGNED_CHAR", "MPI_UINT8_T"},
		Uint16:            {"MPI_UNSIGNED_SHORT", "MPI_UINT16_T"},
		Uint32:            {"MPI_UNSIGNED", "MPI_UINT32_T"},
		Uint64:            {"MPI_UNSIGNED_LONG_LONG", "MPI_UINT64_T"},
		Float16:           {"MPI_REAL2", "MPIX_C_FLOAT16"},
		BFloat16:          {"MPIX_BFLOAT16"},
		Float32:           {"MPI_FLOAT", "MPI_REAL", "MPI_REAL4"},
		Float64:           {"MPI_DOUBLE", "MPI_DOUBLE_PRECISION", "MPI_REAL8"},
		Float128:          {"MPI_REAL16"},
		LongDouble:        {"MPI_LONG_DOUBLE"},
		Complex32:         {"MPI_COMPLEX4"},
		Complex64:         {"MPI_C_FLOAT_COMPLEX", "MPI_CXX_FLOAT_COMPLEX", "MPI_COMPLEX", "MPI_COMPLEX8"},
		Complex128:        {"MPI_C_DOUBLE_COMPLEX", "MPI_CXX_DOUBLE_COMPLEX", "MPI_DOUBLE_COMPLEX", "MPI_COMPLEX16"},
		Complex256:        {"MPI_COMPLEX32"},
		LongDoubleComplex: {"MPI_C_LONG_DOUBLE_COMPLEX", "MPI_CXX_LONG_DOUBLE_COMPLEX"},
	}
	address, long, unsignedLong := Int64, Int64, Uint64
	if wordSize == 4 {
		address = Int32
	}
	if wordSize == 4 || runtime.GOOS == "windows" {
		long, unsignedLong = Int32, Uint32
	}
	names[address] = append(names[address], "MPI_AINT")
	names[long] = append(names[long], "MPI_LONG")
	names[unsignedLong] = append(names[unsignedLong], "MPI_UNSIGNED_LONG")
	return names
}

var namedPairs = map[string][2]string{
	"MPI_FLOAT_INT":         {"MPI_FLOAT", "MPI_INT"},
	"MPI_DOUBLE_INT":        {"MPI_DOUBLE", "MPI_INT"},
	"MPI_LONG_INT":          {"MPI_LONG", "MPI_INT"},
	"MPI_2INT":              {"MPI_INT", "MPI_INT"},
	"MPI_SHORT_INT":         {"MPI_SHORT", "MPI_INT"},
	"MPI_LONG_DOUBLE_INT":   {"MPI_LONG_DOUBLE", "MPI_INT"},
	"MPI_2REAL":             {"MPI_REAL", "MPI_REAL"},
	"MPI_2DOUBLE_PRECISION": {"MPI_DOUBLE_PRECISION", "MPI_DOUBLE_PRECISION"},
	"MPI_2INTEGER":          {"MPI_INTEGER", "MPI_INTEGER"},
}

var pairs sync.Map // [2]*Type{value, index} to *Type

// newPair lays value and index out as a C struct.
func newPair(value, index *Type) *Type {
	at := roundUp(value.extent, index.align)
	t, err := build(shape{1, 0, []block{{0, 1, value}, {at, 1, index}}},
		recipe{combiner: CombinerValueIndex, types: []*Type{value, index}})
	if err != nil {
		panic(err)
	}
	t.element = t
	return t.Commit()
}

// ValueIndex returns the pair type for MinLoc and MaxLoc with the given parts,
// always the same one, or nil unless value is a real number and index an integer.
func ValueIndex(value, index *Type) *Type {
	named()
	key := [2]*Type{value, index}
	if pair, ok := pairs.Load(key); ok {
		return pair.(*Type)
	}
	if !value.basicAmong(Int8, LongDouble) || !index.basicAmong(Int8, Uint) {
		return nil
	}
	pair, _ := pairs.LoadOrStore(key, newPair(value, index))
	return pair.(*Type)
}

func (t *Type) basicAmong(first, last Kind) bool {
	return t != nil && t.isBasic() && first <= t.kind && t.kind <= last
}

// Pair returns the parts of a pair type for MinLoc and MaxLoc. The value is at
// offset 0 and the index at indexOffset.
func (t *Type) Pair() (value, index Kind, indexOffset int, ok bool) {
	if !t.Predefined() || t.isBasic() {
		return none, none, 0, false
	}
	blocks := t.shape.blocks
	return blocks[0].of.kind, blocks[1].of.kind, blocks[1].displacement, true
}
