package codec

import (
	"errors"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"sync"
	"testing"
)

func TestMarshalBinaryServesOnlyWhereFieldsCannotTravel(t *testing.T) {
	arrivesEqual(t, []url.URL{{Scheme: "file", Path: "a/b"}, {Host: "a b"}, {User: url.UserPassword("u", "p")}})
	arrivesEqual(t, netip.MustParseAddrPort("[fe80::1%lo]:80"))
	arrivesEqual(t, rand.NewChaCha8([32]byte{1}))
}

func TestAnErrorWithoutATextTravelsAsAValue(t *testing.T) {
	type result struct {
		error
		N int
	}
	arrivesEqual(t, any(result{nil, 3}))
	if errors.Is(travelled(t, errDiverged), result{}) {
		t.Error("a stand-in matches it")
	}
}

func TestAConditionIsRefused(t *testing.T) {
	type queue struct{ ready *sync.Cond }
	used := queue{sync.NewCond(new(sync.Mutex))}
	used.ready.Signal()
	refused[queue](t, used, "sync.Cond", "means nothing")
	arrivesEqual(t, queue{})
}
