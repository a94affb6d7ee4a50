package transport

import (
	"crypto/hmac"
	"crypto/sha256"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// SecretWith returns the secret that a peer must prove, or nil if it is no peer.
func (id Identity) SecretWith(peer placement.Process) []byte {
	switch {
	case id.Contacts != nil:
		return id.Contacts.SecretWith(peer)
	case id.Map.Has(peer):
		return id.Secret
	}
	return nil
}

// LinksWitness reports whether only a broken link tells that a peer has died.
func (id Identity) LinksWitness() bool { return id.Unwatched || id.Contacts != nil }

// HostOf returns the name of a peer's host, and whether that is this one.
func (id Identity) HostOf(peer placement.Process) (name string, local bool) {
	if id.Contacts != nil {
		card := id.Contacts.Find(peer)
		return card.Host.Name, card.Machine == Machine()
	}
	host := id.Map.BlockOf(peer).Host
	return id.Map.Hosts()[host].Name, host == id.Map.BlockOf(id.Self).Host
}

// Describe names a peer for people.
func (id Identity) Describe(peer placement.Process) string {
	if id.Contacts != nil {
		return id.Contacts.Describe(peer)
	}
	return id.Map.Describe(peer)
}

// Proof returns what only those who know a secret can say of a statement. The statement
// must name its use and both ends, so that the proof serves nowhere else.
func Proof(secret, statement []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(statement)
	return mac.Sum(nil)
}
