package mpiio

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A Representation says how values are stored. Where Encode or Decode is nil, they
// have the bytes that they have in memory.
type Representation struct {
	Name string
	// Size is that of datatype.Storage.
	Size func(*datatype.Type) (int, error)
	// Encode converts all of a buffer.
	Encode func(stored []byte, from datatype.Buffer) error
	// Decode fills the start of a buffer, as far as so many bytes of its wire form.
	Decode func(to datatype.Buffer, wireBytes int, stored []byte) error
	// OnCaller keeps the functions on the thread of the program's call, as C needs.
	OnCaller bool
}

// The standard's representations. Internal is the wire form, which every architecture reads alike.
var (
	Native   = &Representation{Name: "native"}
	Internal = &Representation{
		Name:   "internal",
		Size:   func(t *datatype.Type) (int, error) { return t.Size(), nil },
		Encode: func(stored []byte, from datatype.Buffer) error { return second(from.PackAt(stored, 0)) },
		Decode: func(to datatype.Buffer, _ int, stored []byte) error { return to.Unpack(stored, 0) },
	}
	External32 = &Representation{
		Name:   "external32",
		Size:   func(t *datatype.Type) (int, error) { return t.ExternalSize(), nil },
		Encode: func(stored []byte, from datatype.Buffer) error { return second(from.PackExternalAt(stored, 0)) },
		Decode: func(to datatype.Buffer, _ int, stored []byte) error { return to.UnpackExternal(stored) },
	}
)

func second[T any](_ T, err error) error { return err }

// A payload is the data of an access.
type payload struct {
	// stored has the file's bytes as its wire form. It is the user's memory, unless that needs conversion.
	stored datatype.Buffer

	user    datatype.Buffer
	storage *datatype.Storage // nil if stored is user
	decode  func(datatype.Buffer, int, []byte) error
	device  datatype.Buffer // to which a read goes on from user
}

func newPayload(v *view, user datatype.Buffer, write bool) (payload, error) {
	r, p := v.Representation, payload{stored: user, user: user}
	if user.Size() == 0 || (r == Native || r == Internal) && user.Type.Verbatim() {
		return p, nil
	}
	if user.OnDevice() { // conversions run on the host
		device := user
		if user = datatype.Scratch(user.Type.OnHost(), user.Count); write {
			_ = datatype.Copy(user, device) // it fits
		} else {
			p.device = device
		}
		p.stored, p.user = user, user
	}
	p.storage = v.storage()
	layout, err := p.storage.Layout(user.Type)
	switch {
	case err != nil:
		return p, err
	case layout.Size() > maxOffset/user.Count:
		return p, errTooFar
	}
	size := user.Count * layout.Size()
	if write && r.Encode == nil || !write && r.Decode == nil {
		if p.stored.Type, err = new(datatype.Storage).Layout(user.Type); err == nil && p.stored.Size() != size {
			err = fault.New(fault.Conversion, "%q has no conversion function, yet %v has another size in it than in memory", r.Name, user.Type)
		}
		return p, err
	}
	converted := make([]byte, size)
	if p.stored = datatype.BytesOf(converted); write {
		return p, r.Encode(converted, user)
	}
	p.decode = r.Decode
	return p, nil
}

// finish follows the transfer of so many stored bytes, and returns the count of a status.
func (p *payload) finish(moved int, failure error) (int, error) {
	if failure != nil {
		return 0, failure
	}
	if p.storage == nil {
		return moved, nil
	}
	moved, wireBytes := p.storage.Whole(p.user.Type, moved)
	var err error
	if p.decode != nil && moved > 0 {
		converted, _ := p.stored.Bytes()
		err = p.decode(p.user, wireBytes, converted[:moved])
	}
	if p.device.OnDevice() && err == nil {
		read := make([]byte, wireBytes)
		p.user.Pack(read, 0)
		err = p.device.Unpack(read, 0)
	}
	return wireBytes, err
}
