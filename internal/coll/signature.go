package coll

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

func (k Kind) rooted() bool {
	return k == Bcast || k == Reduce || k == Gather || k == Gatherv || k == Scatter || k == Scatterv
}

// signatureOf returns the signature of the blocks that a call stages as bytes.
// They are those that the rank receives, if it receives any.
func (m *Member) signatureOf(c *Call) signature.Signature {
	if !m.typed {
		return signature.Any
	}
	root, elements := -1, c.Recv.Type
	if c.Kind.rooted() {
		if root = c.Root; root == Root {
			root = m.me
		}
	}
	if elements == nil {
		elements = c.Send.Type
	}
	if c.Recv.Types != nil {
		elements = nil
	}
	return signature.OfCollective(operatorOf(c.Op), root).With(elements)
}

func operatorOf(op *reduce.Op) signature.Operator {
	switch op := op.Innermost(); {
	case op == nil:
		return signature.NoOperator
	case op.Predefined():
		return signature.OperatorNamed(op.String())
	case op.Commutative():
		return signature.CommutativeUserOperator
	}
	return signature.UserOperator
}

// signatureOf returns the signature of a message of b.
func (p *plan) signatureOf(t *task, b datatype.Buffer) signature.Signature {
	s := p.staged
	if b.Type != datatype.Byte {
		s = s.With(b.Type)
	}
	if t.remote {
		return s.WithoutOperator()
	}
	return s
}
