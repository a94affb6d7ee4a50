package datatype

import (
	"slices"
	"testing"
)

// labels returns the kind of each wire byte.
func (m model) labels() (kinds []Kind) {
	for _, e := range m.entries {
		kinds = append(kinds, slices.Repeat([]Kind{e.of.kind.OnWire()}, e.of.size)...)
	}
	return kinds
}

func digestByDefinition(labels []Kind) uint32 {
	var sum, weights, weight uint64 = 0, 0, 1
	for _, kind := range labels {
		sum, weights, weight = (sum+uint64(kind)*weight)%digestPrime, (weights+weight)%digestPrime, weight*digestBase%digestPrime
	}
	return uint32(sum * power(weights, digestPrime-2) % digestPrime)
}

func TestDigestDependsOnTheTypeSignatureAlone(t *testing.T) {
	forRandomTypes(t, 1000, func(s sample) {
		labels, layout := s.all.labels(), s.layout.Type
		if len(labels) == 0 {
			return
		}
		got := layout.Digest()
		if kind, basic := layout.Basic(); basic {
			got = uint32(kind.OnWire())
		}
		if want := digestByDefinition(labels); got != want {
			t.Fatalf("the digest is %d, and that of the %d bytes is %d", got, len(labels), want)
		}
		first := s.between(1, len(labels))
		if got, want := layout.DigestOfFirst(first), digestByDefinition(labels[:first]); got != want {
			t.Fatalf("the digest of the first %d bytes is %d, want %d", first, got, want)
		}
	})
}
