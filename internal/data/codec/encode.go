package codec

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"
)

type encoder struct {
	out []byte
	numbering
	holders []*field // of each block's first reference
	sorted  []block  // room for findRegions
	types   []*plan
	regions []block // by address
	field   *field  // the innermost, for refusals
	depth   int
	inError bool
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// appendMessage takes inError for the copy of an error.
func appendMessage(to []byte, p *plan, at unsafe.Pointer, inError bool) (_ []byte, err error) {
	e := encoders.Get().(*encoder)
	defer func() {
		e.restart(nil, nil)
		encoders.Put(e)
	}()
	defer catch(&err)
	e.out, e.inError = to, inError
	e.structure(p, at)
	if regions := e.findRegions(); regions != nil { // few values have any, so they are not looked for beforehand
		e.restart(e.out[:len(to)], regions)
		e.structure(p, at)
	}
	e.leaves()
	return e.out, nil
}

func (e *encoder) restart(out []byte, regions []block) {
	*e = encoder{
		out: out, regions: regions, inError: e.inError,
		numbering: numbering{reused(e.blocks), reused(e.slots)}, holders: reused(e.holders), sorted: reused(e.sorted), types: reused(e.types),
	}
}

// structure writes all but the leaves, and so meets every block.
func (e *encoder) structure(p *plan, at unsafe.Pointer) {
	e.out = append(e.out, magic...)
	e.typeOf(p)
	e.number(len(e.regions))
	for _, region := range e.regions {
		e.typeOf(region.plan)
		e.number(region.n)
		e.add(region)
	}
	e.value(p, at)
	for i := 0; i < len(e.blocks); i++ {
		if !e.blocks[i].isLeaf() {
			e.block(i)
		}
	}
}

func (e *encoder) leaves() {
	least := 0
	for i := range e.blocks {
		if b := &e.blocks[i]; b.isLeaf() {
			least += b.n * b.least()
		}
	}
	e.out = slices.Grow(e.out, least)
	for i := range e.blocks {
		if e.blocks[i].isLeaf() {
			e.block(i)
		}
	}
}

func (e *encoder) block(i int) {
	b := &e.blocks[i]
	if e.field = e.holders[i]; b.entries {
		e.entries(b.plan, b.asMap())
	} else {
		e.values(b.plan, b.at, b.n)
	}
}

func (e *encoder) entries(p *plan, m reflect.Value) {
	key, elem := reflect.New(p.t.Key()), reflect.New(p.t.Elem())
	for entry := m.MapRange(); entry.Next(); {
		key.Elem().SetIterKey(entry)
		elem.Elem().SetIterValue(entry)
		e.value(p.key(), key.UnsafePointer())
		e.value(p.elem(), elem.UnsafePointer())
	}
}

func (e *encoder) values(p *plan, at unsafe.Pointer, n int) {
	if p.form == asMemory {
		e.out = append(e.out, unsafe.Slice((*byte)(at), n*p.size)...)
		return
	}
	for i := range n {
		e.value(p, unsafe.Add(at, i*p.size))
	}
}

func (e *encoder) value(p *plan, at unsafe.Pointer) {
	switch p.form {
	case asMemory, asBool:
		e.out = append(e.out, unsafe.Slice((*byte)(at), p.size)...)
	case asUnsigned:
		e.bits(load(at, p.size), p.least)
	case asSigned:
		e.bits(uint64(*(*int)(at)), p.least)
	case asComplex:
		half := p.size / 2
		e.bits(load(at, half), half)
		e.bits(load(unsafe.Add(at, half), half), half)
	case asString:
		e.string(*(*string)(at))
	case asArray:
		e.values(p.elem(), at, p.t.Len())
	case asStruct:
		outer := e.field
		for i := range p.fields {
			e.field = &p.fields[i]
			e.value(e.field.plan, unsafe.Add(at, e.field.offset))
		}
		e.field = outer
	case asPointer:
		e.reference(block{at: *(*unsafe.Pointer)(at), plan: p.elem(), n: 1}, false)
	case asSlice:
		s := (*sliceHeader)(at)
		e.reference(block{at: s.at, plan: p.elem(), n: s.len}, true)
	case asMap:
		e.reference(block{*(*unsafe.Pointer)(at), p, p.valueAt(at).Len(), true}, true)
	case asInterface:
		e.held(p.valueAt(at).Elem())
	case asTime: // less its monotonic reading, which only this process can compare
		t := *(*time.Time)(at)
		e.bits(uint64(t.Unix()), 8)
		e.number(t.Nanosecond())
		e.location(t.Location())
	case asLocation:
		e.location(*(**time.Location)(at))
	case asMarshalled:
		data, err := p.marshal(reflect.NewAt(p.t, at).Interface())
		if err != nil {
			refuse("%s holds a %v that fails to marshal itself: %w", e.holder(), p.t, err)
		}
		e.bytes(data)
	case asZero:
		if !p.valueAt(at).IsZero() {
			refuse("%s holds a %v, which means nothing to another rank%s", e.holder(), p.t, e.remedy())
		}
		fallthrough
	case asOmitted:
		e.number(0)
	}
}

func (e *encoder) holder() string {
	if e.field == nil {
		return "it"
	}
	return "field " + e.field.name + " of " + e.field.owner.String()
}

func (e *encoder) remedy() string {
	if e.field == nil {
		return ""
	}
	return "; a field with the tag `mpi:\"-\"` is left out"
}

func (e *encoder) number(n int) { e.out = binary.AppendUvarint(e.out, uint64(n)) }

func (e *encoder) string(s string) {
	e.number(len(s))
	e.out = append(e.out, s...)
}

func (e *encoder) bytes(data []byte) {
	e.number(len(data))
	e.out = append(e.out, data...)
}

func (e *encoder) bits(bits uint64, width int) {
	e.out = binary.LittleEndian.AppendUint64(e.out, bits)[:len(e.out)+width]
}

func load(at unsafe.Pointer, size int) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(at))
	case 2:
		return uint64(*(*uint16)(at))
	case 4:
		return uint64(*(*uint32)(at))
	}
	return *(*uint64)(at)
}

func (e *encoder) location(l *time.Location) {
	switch l {
	case time.UTC:
		e.number(utcLocation)
	case time.Local:
		e.number(localLocation)
	default:
		e.number(otherLocation)
		e.reference(block{at: unsafe.Pointer(l), plan: planOf(locationType), n: 1}, false)
	}
}

func (e *encoder) reference(b block, counted bool) {
	if b.at == nil {
		e.number(nilReference)
		return
	}
	if b.hasIdentity() {
		if number := e.numberOf(b); number >= 0 {
			e.number(firstKnownBlock + number)
			return
		}
		if e.regions != nil && e.referenceInside(b, counted) {
			return
		}
		e.add(b)
	}
	if e.number(newBlock); counted {
		e.number(b.n)
	}
}

// hasIdentity is false of a block without memory, which is not listed.
func (b *block) hasIdentity() bool { return b.entries || b.n > 0 && b.plan.size > 0 }

func (e *encoder) add(b block) {
	e.numbering.add(b)
	e.holders = append(e.holders, e.field)
}

// held writes what an interface holds.
func (e *encoder) held(v reflect.Value) {
	if !v.IsValid() {
		e.number(nilInterface)
		return
	}
	if e.depth++; e.depth > maxDepth {
		refuse("its interfaces or wrapped errors nest more than %d deep", maxDepth)
	}
	if err, isError := reflect.TypeAssert[error](v); !isError || !e.error(err) {
		p := planOf(v.Type())
		if number := slices.Index(e.types, p); number >= 0 {
			e.number(firstKnownType + number)
		} else {
			e.number(newType)
			e.typeOf(p)
			e.types = append(e.types, p)
		}
		e.value(p, addressOf(v))
	}
	e.depth--
}

// addressOf returns that of a copy.
func addressOf(v reflect.Value) unsafe.Pointer {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer.UnsafePointer()
}
