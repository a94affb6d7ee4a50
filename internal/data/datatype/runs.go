package datatype

import "iter"

// Runs yields the offset from Base and the length of each stretch of memory
// that holds b's data, in the order of the type map. Stretches that touch may
// be yielded separately. Base is not used, so b may describe a file or a window.
func (b Buffer) Runs() iter.Seq2[int, int] {
	return func(yield func(offset, length int) bool) {
		if b.Size() > 0 {
			var outer node
			loopIn(&outer, b.Count, b.Type.extent, b.Type.planFor(wireForm)).walk(0, yield)
		}
	}
}

func (p plan) walk(at int, yield func(offset, length int) bool) bool {
	at += p.offset
	if p.isRun() {
		return yield(at, p.runLength())
	}
	for i := range p.node.count {
		if !p.node.body.walk(at+i*p.node.stride, yield) {
			return false
		}
	}
	for _, part := range p.node.parts {
		if !part.walk(at, yield) {
			return false
		}
	}
	return true
}
