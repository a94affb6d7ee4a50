package transport

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
)

func TestBookFindsEveryRankItWasToldOf(t *testing.T) {
	m, err := placement.New(7, []placement.Block{{Processes: 9, RanksPerProcess: 3}, {Processes: 9, RanksPerProcess: 1}}, make([]placement.Host, 1))
	if err != nil {
		t.Fatal(err)
	}
	book, told := NewAddressBook(), map[placement.Process]bool{}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(m.Processes()) {
		told[m.Process(i)] = true
		if err := book.Add(book.CardOf(m.Process(i), m)); err != nil {
			t.Fatal(err)
		}
		for rank := range m.Ranks() {
			want := m.ProcessOf(rank)
			if card := book.At(m.Job().Endpoint(rank)); told[want] != (card != nil) || card != nil && card.Process != want {
				t.Fatalf("rank %d has the card %+v", rank, card)
			}
		}
	}
	if book.Add(NewAddressBook().CardOf(m.Process(0), m)) == nil {
		t.Error("another key has replaced that of a known process")
	}
}

func TestEachPairHasItsOwnSecret(t *testing.T) {
	m, _ := placement.New(7, []placement.Block{{Processes: 4, RanksPerProcess: 1}}, make([]placement.Host, 1))
	books := []*AddressBook{NewAddressBook(), NewAddressBook(), NewAddressBook()}
	for _, book := range books {
		for i, owner := range books {
			if err := book.Add(owner.CardOf(m.Process(i), m)); err != nil {
				t.Fatal(err)
			}
		}
	}
	secret := func(a, b int) []byte { return books[a].SecretWith(m.Process(b)) }
	if !bytes.Equal(secret(0, 1), secret(1, 0)) || bytes.Equal(secret(0, 1), secret(2, 1)) || secret(0, 3) != nil {
		t.Errorf("secrets: %x, %x, %x, %x", secret(0, 1), secret(1, 0), secret(2, 1), secret(0, 3))
	}
}

func FuzzParse(f *testing.F) {
	f.Add((&Card{Process: placement.Process{Job: 1, Index: 2}, First: 4, Ranks: 2}).Encode())
	f.Add([]byte(`{"First":2147483647,"Ranks":1}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		cards, _ := ParseCards(data)
		for _, card := range cards {
			book := NewAddressBook()
			if err := book.Add(card); err != nil || book.At(card.Process.Job.Endpoint(card.First+card.Ranks-1)) != card {
				t.Errorf("%+v is not found: %v", card, err)
			}
		}
	})
}
