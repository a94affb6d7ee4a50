package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"sync"
	"time"
	"unsafe"
)

type decoder struct {
	in      []byte
	owed    int // the least that the blocks not yet begun take of it, which bounds allocation
	blocks  []block
	regions int // how many of the first blocks are
	types   []*plan
	depth   int
	inError bool
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// decodeMessage sets a zero value.
func decodeMessage(message []byte, p *plan, at unsafe.Pointer, inError bool) (err error) {
	d := decoders.Get().(*decoder)
	defer func() {
		*d = decoder{blocks: reused(d.blocks), types: reused(d.types)}
		decoders.Put(d)
	}()
	defer catch(&err)
	rest, ours := bytes.CutPrefix(message, []byte(magic))
	if !ours {
		refuse("the message is not a %v sent as a whole value: pair SendValue with RecvValue, and Send with Recv", p.t)
	}
	d.in, d.inError = rest, inError
	if id := d.identity(); id.fingerprint == p.fingerprint() {
		d.body(p, at)
	} else {
		d.bodyOfOtherType(id, p.valueAt(at))
	}
	return nil
}

func (d *decoder) bodyOfOtherType(id identity, to reflect.Value) {
	sent, err := id.find()
	if err != nil && (to.Kind() == reflect.Interface || string(id.name) == to.Type().String()) {
		refuse("a %s was sent, but a %v is expected, and %w", id.name, to.Type(), err)
	} else if err != nil {
		refuse("a %s was sent, but a %v is expected", id.name, to.Type())
	}
	at := d.allocate(sent)
	d.body(sent, at)
	from := sent.valueAt(at)
	if assign(to, from) {
		return
	}
	if from.Kind() == reflect.Interface && !from.IsNil() {
		from = from.Elem()
	}
	if kind := from.Kind(); (kind == reflect.Interface || kind == reflect.Pointer) && from.IsNil() {
		refuse("a nil %v was sent, but a %v is expected", from.Type(), to.Type())
	}
	if from.Type().String() == to.Type().String() {
		refuse("a %v was sent, but another type called %v is expected", from.Type(), to.Type())
	}
	refuse("a %v was sent, but a %v is expected", from.Type(), to.Type())
}

func (d *decoder) body(p *plan, at unsafe.Pointer) {
	d.regions = d.number()
	for range d.regions {
		region := block{plan: d.knownType(), n: d.number()}
		d.expect(region.hasIdentity(), "an empty region")
		d.add(region)
	}
	d.value(p, at)
	for _, leaves := range [...]bool{false, true} {
		for i := 0; i < len(d.blocks); i++ {
			if b := &d.blocks[i]; b.isLeaf() == leaves {
				d.block(b)
			}
		}
	}
	d.expect(len(d.in) == 0, "bytes after its end")
}

func (d *decoder) expect(ok bool, fault string) {
	if !ok {
		refuse("the message is damaged: it has %s", fault)
	}
}

func (d *decoder) take(n int) []byte {
	d.expect(n <= len(d.in), "too few bytes")
	taken := d.in[:n:n]
	d.in = d.in[n:]
	return taken
}

func (d *decoder) number() int {
	n, length := binary.Uvarint(d.in)
	d.expect(length > 0 && n <= math.MaxInt, "a bad length or tag")
	d.in = d.in[length:]
	return int(n)
}

func (d *decoder) bytes() []byte { return d.take(d.number()) }

func (d *decoder) bits(width int) uint64 {
	var padded [8]byte
	copy(padded[:], d.take(width))
	return binary.LittleEndian.Uint64(padded[:])
}

func store(at unsafe.Pointer, size int, bits uint64) {
	switch size {
	case 1:
		*(*uint8)(at) = uint8(bits)
	case 2:
		*(*uint16)(at) = uint16(bits)
	case 4:
		*(*uint32)(at) = uint32(bits)
	default:
		*(*uint64)(at) = bits
	}
}

// allocate returns room for a value that comes next.
func (d *decoder) allocate(p *plan) unsafe.Pointer {
	d.expect(p.least <= len(d.in), "too few bytes")
	return p.allocate(1)
}

// add allocates a block whose contents come later.
func (d *decoder) add(b block) block {
	if least := b.least(); least > 0 {
		d.expect(b.n <= max(0, len(d.in)-d.owed)/least, "too few bytes")
		d.owed += b.n * least
	} else {
		d.expect(!b.entries || b.n <= 1, "a key twice")
	}
	if b.entries {
		b.at = reflect.MakeMapWithSize(b.plan.t, b.n).UnsafePointer()
	} else {
		b.at = b.plan.allocate(b.n)
	}
	if b.hasIdentity() {
		d.blocks = append(d.blocks, b)
	}
	return b
}

func (d *decoder) block(b *block) {
	if d.owed -= b.n * b.least(); b.entries {
		d.entries(b.plan, b.asMap(), b.n)
	} else {
		d.values(b.plan, b.at, b.n)
	}
}

func (d *decoder) entries(p *plan, m reflect.Value, n int) {
	key, elem := reflect.New(p.t.Key()), reflect.New(p.t.Elem())
	for range n {
		key.Elem().SetZero()
		elem.Elem().SetZero()
		d.value(p.key(), key.UnsafePointer())
		d.value(p.elem(), elem.UnsafePointer())
		d.expect(p.key().leaf || key.Elem().Comparable(), "a key that cannot be compared")
		m.SetMapIndex(key.Elem(), elem.Elem())
	}
	if m.Len() != n {
		refuse("keys of a %v differ only in what does not travel", p.t)
	}
}

func (d *decoder) values(p *plan, at unsafe.Pointer, n int) {
	if p.form == asMemory {
		copy(unsafe.Slice((*byte)(at), n*p.size), d.take(n*p.size))
		return
	}
	for i := range n {
		d.value(p, unsafe.Add(at, i*p.size))
	}
}

func (d *decoder) value(p *plan, at unsafe.Pointer) {
	switch p.form {
	case asMemory:
		d.values(p, at, 1)
	case asBool:
		bit := d.number()
		d.expect(bit <= 1, "a bad bool")
		*(*bool)(at) = bit == 1
	case asUnsigned:
		bits := d.bits(p.least)
		if store(at, p.size, bits); load(at, p.size) != bits {
			refuse("%d does not fit this machine's %v", bits, p.t)
		}
	case asSigned:
		n := int64(d.bits(p.least))
		if *(*int)(at) = int(n); int64(int(n)) != n {
			refuse("%d does not fit this machine's %v", n, p.t)
		}
	case asComplex:
		half := p.size / 2
		store(at, half, d.bits(half))
		store(unsafe.Add(at, half), half, d.bits(half))
	case asString:
		*(*string)(at) = string(d.bytes())
	case asArray:
		d.values(p.elem(), at, p.t.Len())
	case asStruct:
		for i := range p.fields {
			d.value(p.fields[i].plan, unsafe.Add(at, p.fields[i].offset))
		}
	case asPointer:
		*(*unsafe.Pointer)(at) = d.reference(block{plan: p.elem(), n: 1}, false).at
	case asSlice:
		b := d.reference(block{plan: p.elem()}, true)
		*(*sliceHeader)(at) = sliceHeader{b.at, b.n, b.n}
	case asMap:
		*(*unsafe.Pointer)(at) = d.reference(block{plan: p, entries: true}, true).at
	case asInterface:
		d.held(p.valueAt(at))
	case asTime:
		seconds, nanoseconds, l := d.bits(8), d.number(), d.location()
		d.expect(nanoseconds < 1e9 && l != nil, "a bad time")
		*(*time.Time)(at) = time.Unix(int64(seconds), int64(nanoseconds)).In(l)
	case asLocation:
		*(**time.Location)(at) = d.location()
	case asMarshalled:
		if p.dropped {
			refuse("%w", errNotLinked(p.t.String()))
		}
		if err := p.unmarshal(reflect.NewAt(p.t, at).Interface(), bytes.Clone(d.bytes())); err != nil {
			refuse("a %v fails to unmarshal itself: %w", p.t, err)
		}
	case asOmitted, asZero:
		d.expect(d.number() == 0, "data for what does not travel")
	}
}

func (d *decoder) location() *time.Location {
	switch tag := d.number(); tag {
	case utcLocation:
		return time.UTC
	case localLocation:
		return time.Local
	default:
		d.expect(tag == otherLocation, "a bad time zone")
		return (*time.Location)(d.reference(block{plan: planOf(locationType), n: 1}, false).at)
	}
}

// reference completes b, which lacks its address, and if counted its length.
func (d *decoder) reference(b block, counted bool) block {
	tag := d.number()
	if counted && (tag == newBlock || tag == insideRegion) {
		b.n = d.number()
	}
	switch tag {
	case nilReference:
		return b
	case newBlock:
		return d.add(b)
	case insideRegion:
		return d.referenceInside(b)
	}
	d.expect(tag-firstKnownBlock < len(d.blocks), "a reference to nothing")
	known := d.blocks[tag-firstKnownBlock]
	d.expect(known.plan == b.plan && known.entries == b.entries, "a reference to another type")
	return known
}

// held sets an interface.
func (d *decoder) held(to reflect.Value) {
	d.depth++
	d.expect(d.depth <= maxDepth+1, "interfaces that nest too deep")
	if v := d.heldValue(); v.IsValid() {
		if !v.Type().AssignableTo(to.Type()) {
			refuse("the value has a %v in a %v, which that does not implement in this program", v.Type(), to.Type())
		}
		to.Set(v)
	}
	d.depth--
}

func (d *decoder) heldValue() reflect.Value {
	tag := d.number()
	switch tag {
	case nilInterface:
		return reflect.Value{}
	case standardError:
		return reflect.ValueOf(d.standardError())
	case describedError:
		return reflect.ValueOf(d.describedError())
	case newType:
		tag, d.types = firstKnownType+len(d.types), append(d.types, d.knownType())
	}
	d.expect(tag-firstKnownType < len(d.types), "a type that it has not named")
	p := d.types[tag-firstKnownType]
	at := d.allocate(p)
	d.value(p, at)
	return p.valueAt(at)
}
