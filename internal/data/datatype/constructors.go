package datatype

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Contiguous returns count instances of old, one after another.
func Contiguous(count int, old *Type) (*Type, error) {
	if err := checkBlock("count", count, old); err != nil {
		return nil, err
	}
	return build(single(count, old), madeBy(CombinerContiguous, old, counts(count)))
}

// Vector returns count blocks of length instances, which start stride extents apart.
func Vector(count, length, stride int, old *Type) (*Type, error) {
	if err := checkType(old); err != nil {
		return nil, err
	}
	made := madeBy(CombinerVector, old, counts(count, length, stride))
	return vector(count, length, stride, old.extent, old, made)
}

// Hvector is Vector with the stride in bytes.
func Hvector(count, length, stride int, old *Type) (*Type, error) {
	made := madeBy(CombinerHvector, old, counts(count, length), addresses(stride))
	return vector(count, length, stride, 1, old, made)
}

func vector(count, length, stride, unit int, old *Type, made recipe) (*Type, error) {
	if err := checkBlock("count", count, old); err != nil {
		return nil, err
	}
	if err := checkBlock("block length", length, old); err != nil {
		return nil, err
	}
	var c checked
	if stride = c.mul(stride, unit); c.overflowed && count > 1 {
		return nil, c.err()
	}
	return build(shape{count, stride, []block{{0, length, old}}}, made)
}

// Indexed returns blocks of the given lengths, at displacements in extents of old.
func Indexed(lengths, displacements []int, old *Type) (*Type, error) {
	if err := checkType(old); err != nil {
		return nil, err
	}
	made := madeBy(CombinerIndexed, old, counts(len(lengths)), counts(lengths...), counts(displacements...))
	return indexed(lengths, displacements, old.extent, made)
}

// Hindexed is Indexed with the displacements in bytes.
func Hindexed(lengths, displacements []int, old *Type) (*Type, error) {
	if err := checkType(old); err != nil {
		return nil, err
	}
	made := madeBy(CombinerHindexed, old, counts(len(lengths)), counts(lengths...), addresses(displacements...))
	return indexed(lengths, displacements, 1, made)
}

// IndexedBlock is Indexed with one length for all blocks.
func IndexedBlock(length int, displacements []int, old *Type) (*Type, error) {
	if err := checkBlock("block length", length, old); err != nil {
		return nil, err
	}
	made := madeBy(CombinerIndexedBlock, old, counts(len(displacements), length), counts(displacements...))
	return indexed(slices.Repeat([]int{length}, len(displacements)), displacements, old.extent, made)
}

// HindexedBlock is IndexedBlock with the displacements in bytes.
func HindexedBlock(length int, displacements []int, old *Type) (*Type, error) {
	if err := checkBlock("block length", length, old); err != nil {
		return nil, err
	}
	made := madeBy(CombinerHindexedBlock, old, counts(len(displacements), length), addresses(displacements...))
	return indexed(slices.Repeat([]int{length}, len(displacements)), displacements, 1, made)
}

// Struct returns blocks of the given lengths and types, at displacements in bytes.
func Struct(lengths, displacements []int, types []*Type) (*Type, error) {
	if len(types) != len(lengths) {
		return nil, fault.New(fault.Arg, "%d block lengths but %d datatypes: give one of each per block", len(lengths), len(types))
	}
	return indexed(lengths, displacements, 1, recipe{
		combiner:  CombinerStruct,
		arguments: []argument{counts(len(lengths)), counts(lengths...), addresses(displacements...)},
		types:     slices.Clone(types),
	})
}

// indexed takes the blocks' types from made, which has one for each or one for all.
func indexed(lengths, displacements []int, unit int, made recipe) (*Type, error) {
	if len(displacements) != len(lengths) {
		return nil, fault.New(fault.Arg, "%d block lengths but %d displacements: give one of each per block", len(lengths), len(displacements))
	}
	if len(lengths) == 0 && len(made.types) == 1 {
		return build(single(0, made.types[0]), made)
	}
	var c checked
	blocks := make([]block, len(lengths))
	for i, length := range lengths {
		old := made.types[min(i, len(made.types)-1)]
		if err := checkBlock("block length", length, old); err != nil {
			return nil, fault.New(fault.ClassOf(err), "block %d: %w", i, err)
		}
		blocks[i] = block{c.mul(displacements[i], unit), length, old}
	}
	if err := c.err(); err != nil {
		return nil, err
	}
	return build(shape{1, 0, blocks}, made)
}

// Resized returns old with the given lower bound and extent.
func Resized(old *Type, lower, extent int) (*Type, error) {
	if err := checkType(old); err != nil {
		return nil, err
	}
	return framed(single(1, old), lower, extent, madeBy(CombinerResized, old, addresses(lower, extent)))
}

// Dup returns a new type with the layout and commit state of old.
func Dup(old *Type) (*Type, error) {
	if err := checkType(old); err != nil {
		return nil, err
	}
	t, err := build(single(1, old), madeBy(CombinerDup, old))
	if err != nil {
		return nil, err
	}
	t.committed.Store(old.Committed())
	return t, nil
}

// framed builds a shape and gives it explicit bounds.
func framed(s shape, lower, extent int, made recipe) (*Type, error) {
	var c checked
	if c.add(lower, extent); c.overflowed {
		return nil, c.err()
	}
	t, err := build(s, made)
	if err != nil {
		return nil, err
	}
	t.resize(lower, extent)
	return t, nil
}

func single(length int, of *Type) shape {
	return shape{1, 0, []block{{0, length, of}}}
}

func checkType(t *Type) error {
	if t == nil {
		return fault.New(fault.Type, "the datatype is null")
	}
	return nil
}

func checkBlock(what string, n int, of *Type) error {
	if n < 0 {
		return fault.New(fault.Count, "%s %d is negative", what, n)
	}
	return checkType(of)
}
