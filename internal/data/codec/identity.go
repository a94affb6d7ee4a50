package codec

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"reflect"

	"github.com/navette-mpi/navette/internal/base/source"
)

// fingerprintOf hashes the names and structure of all that travels. It is the
// same in any program and on any machine that has the same declarations.
func fingerprintOf(p *plan) uint64 {
	hash := sha256.New()
	describe(hash, p, map[*plan]int{})
	return binary.LittleEndian.Uint64(hash.Sum(nil))
}

func describe(to io.Writer, p *plan, seen map[*plan]int) {
	if number, again := seen[p]; again {
		fmt.Fprintf(to, "#%d ", number)
		return
	}
	seen[p] = len(seen)
	t := p.t
	fmt.Fprintf(to, "%q %q %v(", t.PkgPath(), t.Name(), t.Kind())
	switch {
	case p.isArray():
		fmt.Fprint(to, t.Len())
		describe(to, p.elem(), seen)
	case p.form == asMap:
		describe(to, p.key(), seen)
		describe(to, p.elem(), seen)
	case p.form == asPointer, p.form == asSlice:
		describe(to, p.elem(), seen)
	case p.form == asMarshalled:
		fmt.Fprint(to, "marshalled")
	case t.PkgPath() == "math/big": // the digits of a number are not portable
		fmt.Fprint(to, p.size)
	case p.fields == nil && t.Name() == "":
		fmt.Fprint(to, t)
	}
	for _, f := range p.fields {
		fmt.Fprintf(to, "%q ", f.name)
		describe(to, f.plan, seen)
	}
	fmt.Fprint(to, ")")
}

func (e *encoder) typeOf(p *plan) {
	e.out = binary.LittleEndian.AppendUint64(e.out, p.fingerprint())
	e.string(p.t.String())
}

// An identity is a type as a message names it.
type identity struct {
	fingerprint uint64
	name        []byte
}

func (d *decoder) identity() identity {
	return identity{binary.LittleEndian.Uint64(d.take(8)), d.bytes()}
}

// find returns the type of this program that has an identity, or why there is none.
func (id identity) find() (found *plan, err error) {
	namesakes := source.TypesNamed(string(id.name))
	for _, t := range namesakes {
		if p := planOf(t); p.fingerprint() == id.fingerprint {
			if found != nil {
				return nil, fmt.Errorf("this program has two types called %s: rename one", id.name)
			}
			found = p
		}
	}
	switch {
	case found == nil && namesakes != nil:
		return nil, fmt.Errorf("the sender's %s is not declared as this program's: let both import one declaration", id.name)
	case found == nil, !source.Printable(found.t):
		return nil, errNotLinked(string(id.name))
	}
	return found, nil
}

func errNotLinked(name string) error {
	return fmt.Errorf("this program lacks the type %s or its methods: put such a value into an interface anywhere in it, as gob.Register does", name)
}

func (d *decoder) knownType() *plan {
	p, err := d.identity().find()
	if err != nil {
		refuse("the value holds a type that cannot be received: %w", err)
	}
	return p
}

// assign sets to from a value whose type differs at most by an interface, a pointer, or both.
func assign(to, from reflect.Value) bool {
	switch t := to.Type(); {
	case from.Type().AssignableTo(t):
		to.Set(from)
	case from.Kind() == reflect.Interface && from.IsNil():
		return t.Kind() == reflect.Interface
	case from.Kind() == reflect.Interface:
		return assign(to, from.Elem())
	case from.Kind() == reflect.Pointer && !from.IsNil() && from.Type().Elem().AssignableTo(t):
		to.Set(from.Elem())
	case t.Kind() == reflect.Pointer && from.Type().AssignableTo(t.Elem()):
		to.Set(reflect.New(t.Elem()))
		to.Elem().Set(from)
	default:
		return false
	}
	return true
}
