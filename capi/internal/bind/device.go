package bind

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// Most calls need only gpu.Locate for a buffer on a device. These are the ones that need more.

// locateCollective prepares a call whose buffers may be on a device. It returns nil unless that is a
// reduction which now has shadows. What is wrong with a call it leaves for package comm to refuse.
func locateCollective(c *Comm, call *coll.Call) *shadowedReduction {
	sends, recvs, err := c.Blocks(call)
	if err != nil {
		return nil
	}
	if call.Op != nil {
		return shadowReduction(c, call, sends > 0, recvs > 0)
	}
	locateBlocks(&call.Send, sends)
	locateBlocks(&call.Recv, recvs)
	return nil
}

func locateBlocks(b *coll.Blocks, n int) {
	if b.Counts == nil {
		n = min(n, 1)
	}
	locate := gpu.Locate
	if b.Base == nil {
		locate = gpu.LocateFromBottom
	}
	for i := 0; i < n && !b.OnDevice(); i++ {
		switch block := locate(b.Block(i)); {
		case !block.OnDevice():
		case b.Types != nil:
			b.Types[i] = block.Type
		default:
			b.Type = block.Type
		}
	}
}

// A shadowedReduction runs in host memory, where the operators do.
type shadowedReduction struct {
	input, output *gpu.Shadow // either may be nil, and both the same
	results       int
	stored        bool
}

func shadowReduction(c *Comm, call *coll.Call, sends, receives bool) *shadowedReduction {
	send, recv := call.Send.Buffer, call.Recv.Buffer
	if counts := call.Recv.Counts; call.Kind == coll.ReduceScatter {
		if send.Count = call.Recv.Total(c.Size()); counts != nil {
			recv.Count = counts[c.Rank()]
		}
		if recv.Count > send.Count || slices.ContainsFunc(counts, func(count int) bool { return count < 0 }) {
			return nil
		}
	}
	s := &shadowedReduction{results: recv.Count}
	shared := call.InPlace || sends && receives && send.Base == recv.Base // which is then refused, as on the host
	if shared && call.Kind == coll.ReduceScatter {
		recv.Count = send.Count
	}
	send, recv = locateIf(sends && !shared, send), locateIf(receives, recv)
	if !send.OnDevice() && !recv.OnDevice() {
		return nil
	}
	if send.OnDevice() {
		s.input = gpu.ShadowOf(send)
		call.Send.Base = s.input.Base
	}
	if recv.OnDevice() {
		s.output = gpu.ShadowOf(recv)
		if call.Recv.Base = s.output.Base; shared {
			s.input, call.Send.Base = s.output, s.output.Base
		}
	}
	return s
}

func locateIf(used bool, b datatype.Buffer) datatype.Buffer {
	if _, err := datatype.NewBuffer(b.Base, b.Count, b.Type); !used || err != nil {
		return datatype.Buffer{}
	}
	return gpu.Locate(b)
}

func (s *shadowedReduction) load() {
	if s.stored = false; s.input != nil {
		s.input.Load()
	}
}

func (s *shadowedReduction) store() {
	if s.output != nil && !s.stored {
		s.output.Store(s.results)
	}
	s.stored = true
}

// release keeps the memory of a run that has failed, whose messages may still use it.
func (s *shadowedReduction) release() {
	for _, shadow := range []*gpu.Shadow{s.input, s.output} {
		if shadow != nil && s.stored {
			shadow.Release()
		}
	}
}

// conclude follows a call that has been accepted.
func (s *shadowedReduction) conclude(how Form) {
	if how.Request == nil {
		s.store()
		s.release()
		return
	}
	r := requests.Find(*how.Request)
	r.follow(func(event int) {
		switch event {
		case requestStarting:
			s.load()
		case requestComplete:
			if _, err := r.Result(); err == nil {
				s.store()
			}
		case requestEnded:
			s.release()
		}
	})
}

func reduceOnDevice(op *reduce.Op, in, inout datatype.Buffer) error {
	if datatype.Overlap(in, inout) {
		in.Type, inout.Type = in.Type.OnHost(), inout.Type.OnHost()
		return op.Local(in, inout) // which refuses
	}
	operand, result := gpu.ShadowOf(in).Load(), gpu.ShadowOf(inout).Load()
	defer operand.Release()
	defer result.Release()
	err := op.Local(operand.Buffer, result.Buffer)
	if err == nil {
		result.Store(inout.Count)
	}
	return err
}

// externalOnDevice is the step for external32, whose conversions run on the host.
func externalOnDevice(data datatype.Buffer, packs bool) packingStep {
	return func(packed []byte, position int) (int, error) {
		host := gpu.ShadowOf(data)
		defer host.Release()
		if packs {
			return host.Load().PackExternalAt(packed, position)
		}
		position, err := host.UnpackExternalAt(packed, position)
		if err == nil {
			host.Store(data.Count)
		}
		return position, err
	}
}

// stepOnDevice runs a step of packing or unpacking, which needs so many bytes at a position within the packed ones.
func stepOnDevice(step packingStep, packed []byte, position, needed int, packs bool) (int, error) {
	rest := packed[position:]
	room := gpu.ShadowOf(gpu.Locate(datatype.BytesOf(rest[:min(needed, len(rest))])))
	defer room.Release()
	if !packs {
		room.Load()
	}
	size, err := step(unsafe.Slice((*byte)(room.Base), room.Count), 0)
	if err == nil && packs {
		room.Store(size)
	}
	return position + size, err
}

// The directions of capi/fortran/sections.c.
const (
	gather = iota
	scatter
	scatterChanges
)

// moveSection copies between an array section on a device and its contiguous copy.
func moveSection(_ abi.Handle, f *cmem.Frame) error {
	s, size := *f.Address(3).As[section](), f.Int(5)
	t, err := selection{s, 1, size, datatype.Byte}.datatype()
	if err != nil {
		return err
	}
	array := gpu.Locate(datatype.Buffer{Base: f.Address(4).Pointer(), Count: 1, Type: t})
	data := unsafe.Slice(f.Address(6).As[byte](), size)
	switch f.Int(8) {
	case gather:
		array.Pack(data, 0)
	case scatter:
		err = array.Unpack(data, 0)
	case scatterChanges:
		before := unsafe.Slice(f.Address(7).As[byte](), size)
		for first, end := 0, 0; end <= size && err == nil; end += s.element {
			if end == size || bytes.Equal(data[end:][:s.element], before[end:][:s.element]) {
				err, first = array.Unpack(data[first:end], first), end+s.element
			}
		}
	}
	return err
}
