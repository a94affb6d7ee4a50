package transport

import (
	"bytes"
	"crypto/ecdh"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// A Card is the business card that introduces a process to those of other jobs.
//
// Jobs share no secret. Each process has a key pair and hands out the public
// half on its card, so every pair of processes works out a secret of its own
// and none is ever sent.
type Card struct {
	Process      placement.Process
	First, Ranks int // of its world
	Host         placement.Host
	Site         int
	Program      int
	Machine      string
	Terms        string // the settings that must be equal wherever ranks share a communicator
	Key          []byte
	Addresses    map[string][]byte // by network
}

// Describe names c's process for people.
func (c *Card) Describe() string {
	ranks := fmt.Sprint("rank ", c.First)
	if c.Ranks > 1 {
		ranks = fmt.Sprintf("ranks %d-%d", c.First, c.First+c.Ranks-1)
	}
	return fmt.Sprintf("%s of job %08x on %s", ranks, uint32(c.Process.Job), c.Host)
}

// Encode returns c as a line of text. Lines may be joined.
func (c *Card) Encode() []byte {
	line, _ := json.Marshal(c) // every field has a form
	return append(line, '\n')
}

// ParseCards reads joined lines.
func ParseCards(data []byte) ([]*Card, error) {
	var cards []*Card
	for line := range bytes.Lines(data) {
		c := new(Card)
		if err := json.Unmarshal(line, c); err != nil {
			return nil, fault.New(fault.Intern, "a process of another job has described itself unreadably: %w", err)
		}
		if c.Process.Index < 0 || c.First < 0 || c.Ranks < 1 || c.Ranks > placement.MaxRanks-c.First {
			return nil, fault.New(fault.Intern, "a process of another job claims %d ranks from %d on", c.Ranks, c.First)
		}
		cards = append(cards, c)
	}
	return cards, nil
}

// Machine is equal in the processes that share a kernel and a network, whatever their jobs call the host.
var Machine = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	sum := sha256.Sum256(fmt.Append(nil, name, boot, namespace))
	return hex.EncodeToString(sum[:8])
})

// An AddressBook holds the cards that a process has been given. It is safe for concurrent use.
type AddressBook struct {
	key *ecdh.PrivateKey

	mu   sync.Mutex
	jobs map[placement.Job][]*Card // in order of rank, and so of process
}

// NewAddressBook returns an empty book with a new key.
func NewAddressBook() *AddressBook {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		panic(err) // the system's random source cannot fail
	}
	return &AddressBook{key: key, jobs: map[placement.Job][]*Card{}}
}

// CardOf returns the card of the book's owner, without addresses.
func (b *AddressBook) CardOf(self placement.Process, m *placement.Map) *Card {
	block := m.BlockOf(self)
	c := &Card{
		Process: self, Host: m.Hosts()[block.Host], Site: block.Site, Program: block.Program,
		Machine: Machine(), Key: b.key.PublicKey().Bytes(), Addresses: map[string][]byte{},
	}
	c.First, c.Ranks = m.RanksOf(self)
	return c
}

// Add keeps a card, which must not change afterwards. A process only ever gains addresses.
func (b *AddressBook) Add(c *Card) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	cards := b.jobs[c.Process.Job]
	switch i, known := searchCards(cards, c.Process); {
	case !known:
		b.jobs[c.Process.Job] = slices.Insert(cards, i, c)
	case !bytes.Equal(cards[i].Key, c.Key):
		return fault.New(fault.Other, "two jobs have drawn the same identity, %08x; start one of them again", uint32(c.Process.Job))
	case len(c.Addresses) > len(cards[i].Addresses):
		cards[i] = c
	}
	return nil
}

func searchCards(cards []*Card, p placement.Process) (int, bool) {
	return slices.BinarySearchFunc(cards, p.Index, func(c *Card, index int32) int { return int(c.Process.Index - index) })
}

// Find returns the card of a process, or nil. A nil book has none.
func (b *AddressBook) Find(p placement.Process) *Card {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i, known := searchCards(b.jobs[p.Job], p); known {
		return b.jobs[p.Job][i]
	}
	return nil
}

// At returns the card of the process that hosts an endpoint, or nil.
func (b *AddressBook) At(e placement.Endpoint) *Card {
	b.mu.Lock()
	defer b.mu.Unlock()
	cards := b.jobs[e.Job()]
	i, _ := slices.BinarySearchFunc(cards, e.Rank(), func(c *Card, rank int) int { return c.First + c.Ranks - 1 - rank })
	if i == len(cards) || cards[i].First > e.Rank() {
		return nil
	}
	return cards[i]
}

// Describe names a process for people.
func (b *AddressBook) Describe(p placement.Process) string {
	if c := b.Find(p); c != nil {
		return c.Describe()
	}
	return fmt.Sprintf("a process of job %08x", uint32(p.Job))
}

// SecretWith returns what only the book's owner and p know, or nil if p has no valid card.
func (b *AddressBook) SecretWith(p placement.Process) []byte {
	c := b.Find(p)
	if c == nil {
		return nil
	}
	theirs, err := ecdh.X25519().NewPublicKey(c.Key)
	if err != nil {
		return nil
	}
	secret, _ := b.key.ECDH(theirs)
	return secret
}
