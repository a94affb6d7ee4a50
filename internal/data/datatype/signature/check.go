package signature

import (
	"context"
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// ErrGivenUp is in the error for a message whose signature is GivenUp.
var ErrGivenUp = errors.New("a context has interrupted this collective, or an earlier one, on another rank")

// A Message is what a receive has matched.
type Message struct {
	Signature Signature
	Source    int
	Bytes     int
}

// Check returns why a receive must not take m into a buffer, or nil. It leaves
// the length to the caller. Ranks is the size of the communicator.
func (wanted Signature) Check(m Message, into datatype.Buffer, ranks int) error {
	sent := m.Signature
	switch {
	case sent.Fits(wanted):
		return nil
	case sent.IsCollective() && sent.operator() == givenUp:
		cause := context.Canceled
		if sent&timedOut != 0 {
			cause = context.DeadlineExceeded
		}
		return fault.Secondary(fault.New(fault.Other, "%w: %w", ErrGivenUp, cause))
	case sent.IsCollective() && wanted.IsCollective():
		if err := wanted.checkTerms(m, ranks); err != nil {
			return err
		}
	}
	if m.Bytes == 0 || into.Size() == 0 || wanted.takes(sent.elements(), m.Bytes, into.Type) {
		return nil
	}
	ours, theirs := wanted.describe(into.Type), sent.describe(nil)
	if sent.elements() >= firstMixed && wanted.elements() >= firstMixed {
		theirs = "structs of other fields"
	}
	remedy := "send and receive the same element type, or bytes on one side"
	switch {
	case wanted.IsCollective():
		return fault.New(fault.Type, "the ranks disagree on the element type: rank %d has %s, and this rank %s", m.Source, theirs, ours)
	case sent == Value:
		remedy = "receive it with RecvValue"
	}
	return fault.New(fault.Type, "rank %d sent %s, but this call receives %s; %s", m.Source, theirs, ours, remedy)
}

// Inexact returns the error for a message that must fill room bytes of t, and does not.
func (wanted Signature) Inexact(m Message, t *datatype.Type, room int) error {
	class := fault.NotSame
	if m.Bytes > room {
		class = fault.Truncate
	}
	sent, expected := wanted.Amounts(t, m.Bytes, room)
	err := fault.New(class, "rank %d sent %s where %s were expected; the ranks disagree on the operation or its lengths, or it has failed on another rank",
		m.Source, sent, expected)
	if m.Bytes == 0 || m.Bytes == 1 && room == 0 { // what a collective sends once it has failed
		return fault.Secondary(err)
	}
	return err
}

func (wanted Signature) checkTerms(m Message, ranks int) error {
	sent := m.Signature
	if sent.root() != wanted.root() {
		theirs, known := sent.Root(ranks)
		if ours, alsoKnown := wanted.Root(ranks); known && alsoKnown {
			return fault.New(fault.NotSame, "the ranks disagree on the root: rank %d names root %d, and this rank root %d", m.Source, theirs, ours)
		}
		return fault.New(fault.NotSame, "the ranks disagree on the root: rank %d names another than this rank", m.Source)
	}
	if sent.operator() != wanted.operator() {
		return fault.New(fault.NotSame, "the ranks disagree on the operator: rank %d has %v, and this rank %v", m.Source, sent.operator(), wanted.operator())
	}
	return nil
}

// takes reports whether so many bytes of the sent elements may be the start of an array of t.
func (wanted Signature) takes(sent Signature, bytes int, t *datatype.Type) bool {
	ours := wanted.elements()
	if ours >= firstMixed && !wanted.IsCollective() && Of(t) == wanted && bytes%t.Size() != 0 {
		if ours = ofDigest(t.DigestOfFirst(bytes)); ours == Any { // its first fields are bytes
			return true
		}
	}
	return sent.onWire().Fits(ours.onWire())
}

func (s Signature) onWire() Signature {
	if kind, ok := s.Kind(); ok {
		return Signature(kind.OnWire())
	}
	return s
}

// describe names the elements, with the help of their type if that is known.
func (s Signature) describe(t *datatype.Type) string {
	const shown = 6
	if kind, ok := s.Kind(); ok {
		return kind.String()
	}
	if s == Value {
		return "a whole Go value"
	}
	if Of(t) < firstMixed {
		return "structs of mixed fields"
	}
	text := ""
	stretches, whole := t.Signature(shown)
	for _, stretch := range stretches {
		text += fmt.Sprintf(", %d %v", stretch.Bytes/stretch.Kind.Type().Size(), stretch.Kind)
	}
	if !whole {
		text += ", ..."
	}
	return "structs of {" + text[2:] + "}"
}

// Content words the length of a message whose datatype is not known, as "3 float64" or "24 bytes".
func (s Signature) Content(bytes int) string {
	if kind, ok := s.Kind(); ok {
		return fmt.Sprint(bytes/kind.Type().Size(), " ", kind)
	}
	content, _ := Any.Amounts(nil, bytes, 0)
	if s.elements() >= firstMixed {
		return content + " of structs"
	}
	return content
}

// units returns the wire bytes of an element in a buffer of t, which may be nil or
// stand for staged bytes, and what to call it. Those of Any are bytes.
func (s Signature) units(t *datatype.Type) (size int, name string) {
	if s != Any && t != nil && t != datatype.Byte && t.Unit() > 1 {
		return t.Unit(), "element"
	}
	if kind, ok := s.Kind(); ok && kind != datatype.Uint8 {
		return kind.Type().Size(), "element"
	}
	return 1, "byte"
}

// Amounts words two lengths in one unit, as "3 elements" and "2". The unit is the
// byte unless both are whole elements.
func (s Signature) Amounts(t *datatype.Type, first, second int) (string, string) {
	size, name := s.units(t)
	if first%size != 0 || second%size != 0 {
		size, name = 1, "byte"
	}
	if first != size {
		name += "s"
	}
	return fmt.Sprint(first/size, " ", name), fmt.Sprint(second / size)
}
