package ulfm

import (
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/group"
)

func FuzzParse(f *testing.F) {
	f.Add((&Message{Contribution, 7, 1, 2, 3, Value{5, group.World(1, 9), group.Single(4)}}).Encode())
	f.Add(make([]byte, headSize-1))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse(data)
		if err != nil {
			return
		}
		again, err := Parse(m.Encode())
		if err != nil || !slices.Equal(again.Encode(), m.Encode()) || !slices.Equal(m.Encode()[:headSize-8], data[:headSize-8]) {
			t.Errorf("%+v came back as %+v, %v", m, again, err)
		}
	})
}

// A rank would answer it with a decision that it does not have.
func TestAContributionToAgreementZeroIsMalformed(t *testing.T) {
	m := Message{Kind: Contribution, Value: Value{Failed: group.Empty, Acknowledged: group.Empty}}
	if _, err := Parse(m.Encode()); err == nil {
		t.Error("it was accepted")
	}
}
