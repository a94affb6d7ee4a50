package datatype

// A digest stands for a type signature, whatever the layout. Label each wire byte
// of a sequence with its kind, and take the mean of the labels, weighted by the
// powers of a constant, modulo a prime. Repeating a sequence does not change that
// mean, so a message of any count has the digest of one instance, and a sequence of
// one kind has that Kind.

const (
	digestPrime = 1<<31 - 1
	digestBase  = 48271 // a primitive root
)

// Digest returns the digest of any number of instances of t.
func (t *Type) Digest() uint32 {
	if t.kind != none {
		return uint32(t.kind)
	}
	return t.mixedDigest()
}

func (t *Type) mixedDigest() uint32 {
	digest := t.digest.Load()
	if digest == 0 && t.size > 0 {
		digest = t.DigestOfFirst(t.size / t.shape.count)
		t.digest.Store(digest)
	}
	return digest
}

// DigestOfFirst returns the digest of the first wire bytes of an array of t, which must have some.
func (t *Type) DigestOfFirst(bytes int) uint32 {
	s := weightedSum{weight: 1}
	s.add(t, bytes)
	inverse := power(s.weight+digestPrime-1, digestPrime-2)
	return uint32(s.sum * inverse % digestPrime)
}

// A weightedSum has both parts of the mean times digestBase-1, so that those of a
// run are differences of powers. The sum of its weights is weight-1.
type weightedSum struct{ sum, weight uint64 }

func (s *weightedSum) addRun(digest uint32, bytes int) {
	next := s.weight * power(digestBase, bytes) % digestPrime
	s.sum, s.weight = (s.sum+uint64(digest)*(next+digestPrime-s.weight))%digestPrime, next
}

// add appends the first bytes of an array of t.
func (s *weightedSum) add(t *Type, bytes int) {
	if t.kind != none {
		s.addRun(uint32(t.kind.OnWire()), bytes)
		return
	}
	if round := t.size / t.shape.count; bytes > round {
		s.addRun(t.Digest(), bytes-bytes%round)
		bytes %= round
	}
	for i := 0; bytes > 0; i++ {
		b := t.shape.blocks[i]
		taken := min(bytes, b.length*b.of.size)
		s.add(b.of, taken)
		bytes -= taken
	}
}

func power(base uint64, exponent int) uint64 {
	result := uint64(1)
	for base %= digestPrime; exponent > 0; exponent >>= 1 {
		if exponent&1 != 0 {
			result = result * base % digestPrime
		}
		base = base * base % digestPrime
	}
	return result
}

// OnWire maps Go's int and uint to the kinds that they travel as.
func (k Kind) OnWire() Kind {
	switch k {
	case Int:
		return Int64
	case Uint:
		return Uint64
	}
	return k
}

// Unit returns the wire bytes of what a Go program counts in a buffer of t: the
// element of the slice from which t picks, or the first field that it picks.
func (t *Type) Unit() int {
	for !t.ofGo && len(t.shape.blocks) > 0 {
		t = t.shape.blocks[0].of
	}
	return t.size
}
