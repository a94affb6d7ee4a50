package signature

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

const (
	elementsMask = 1<<10 - 1
	opShift      = 10
	opMask       = 1<<4 - 1
	rootShift    = 14
	rootMask     = 1<<9 - 1

	timedOut = 1 << rootShift // with givenUp

	// roots is a prime, so that the leaders of hosts differ.
	roots = 509
)

// An Operator is that of a reduction. Users' functions are not told apart, since
// ranks may well write one operator in different places.
type Operator uint8

// The operators that have no name in the standard.
const (
	NoOperator Operator = iota
	UserOperator
	CommutativeUserOperator
	// givenUp stands in its place in the messages of a rank whose context has ended.
	givenUp
	firstPredefined
)

// predefined has Go's names of the others.
var predefined = [...]string{"Sum", "Prod", "Min", "Max", "Band", "Bor", "Bxor", "Land", "Lor", "Lxor", "MinLoc", "MaxLoc"}

// OperatorNamed takes a name such as MPI_SUM.
func OperatorNamed(standard string) Operator {
	name := strings.TrimPrefix(standard, "MPI_")
	i := slices.IndexFunc(predefined[:], func(ours string) bool { return strings.EqualFold(ours, name) })
	if i < 0 {
		return CommutativeUserOperator
	}
	return firstPredefined + Operator(i)
}

func (op Operator) String() string {
	switch {
	case op >= firstPredefined:
		return predefined[op-firstPredefined]
	case op == UserOperator:
		return "an operator from NewOp"
	case op == CommutativeUserOperator:
		return "an operator from NewCommutativeOp"
	}
	return "no operator"
}

// OfCollective returns the signature of a collective's messages of bytes. Root is negative if there is none.
func OfCollective(op Operator, root int) Signature {
	s := collective | Signature(op)<<opShift
	if root >= 0 {
		s |= Signature(1+root%roots) << rootShift
	}
	return s
}

// With returns the signature of the same collective's messages of t, which may be nil.
func (s Signature) With(t *datatype.Type) Signature {
	elements := Of(t)
	switch {
	case s == Any:
		return Any
	case elements >= firstMixed:
		elements = firstMixed + elements%(elementsMask+1-firstMixed)
	case elements == Any && t != nil && s.operator() != NoOperator: // what is added up is no mere bytes
		elements = Signature(datatype.Uint8)
	}
	return s&^elementsMask | elements
}

// WithoutOperator is for messages between two groups, each of which reduces by itself.
func (s Signature) WithoutOperator() Signature { return s &^ (opMask << opShift) }

// GivenUp is the signature of the messages of a rank that has left a collective for some cause.
func GivenUp(cause error) Signature {
	s := collective | Signature(givenUp)<<opShift
	if errors.Is(cause, context.DeadlineExceeded) {
		s |= timedOut
	}
	return s
}

// IsCollective reports whether s comes from OfCollective.
func (s Signature) IsCollective() bool { return s&collective != 0 }

// Root returns the root of a collective among so many ranks, if it has one that s can tell.
func (s Signature) Root(ranks int) (root int, known bool) {
	root = s.root() - 1
	return root, s.IsCollective() && s.operator() != givenUp && root >= 0 && root+roots >= ranks
}

func (s Signature) root() int          { return int(s >> rootShift & rootMask) }
func (s Signature) operator() Operator { return Operator(s >> opShift & opMask) }
