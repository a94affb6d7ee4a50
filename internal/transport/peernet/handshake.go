package peernet

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/transport"
)

// The handshake, in which every message has a fixed size:
//
//	dialer                     listener
//	hello              ->
//	                   <-      hello
//	      TLS 1.3, if both want it
//	proof              ->
//	                   <-      proof, or zeros if the dialer's was wrong
//	one byte           ->
//
// A proof is an HMAC under the secret of both hellos, which hold both names
// and fresh nonces, and of the TLS session if there is one. The dialer goes
// first, so a stranger learns nothing by calling. The last byte is sent on one
// connection only, however many addresses of the listener were tried at once.

var (
	errSecret      = errors.New("it has another job secret")
	errDescriptors = errors.New("it is out of file descriptors; raise ulimit -n")
	errEncryption  = errors.New("only one end has the setting encrypt")
)

// A VersionError says that the peer is another version of Navette.
type VersionError struct{ Theirs string }

func (e *VersionError) Error() string {
	return fmt.Sprintf("it is Navette %q, which cannot work with this Navette %q", e.Theirs, version.Protocol)
}

// wrongPeerError says that an address led to somebody else.
type wrongPeerError struct{ reached Name }

func (e wrongPeerError) Error() string { return fmt.Sprintf("that is %v", e.reached) }

func (c Config) hello() hello {
	h := hello{Mark: helloMark, Role: c.Self.Role, Job: c.Self.Job, Index: c.Self.Index}
	copy(h.Version[:], version.Protocol)
	rand.Read(h.Nonce[:])
	if settings.Encrypt.Get(c.Settings) {
		h.Flags = wantsEncryption
	}
	return h
}

func compatible(mine, theirs hello) error {
	switch {
	case theirs.Version != mine.Version:
		return &VersionError{theirs.version()}
	case theirs.Flags&lacksDescriptors != 0:
		return errDescriptors
	case theirs.Flags != mine.Flags:
		return errEncryption
	}
	return nil
}

func (c Config) secretWith(peer Name) []byte {
	if c.SecretWith == nil {
		return c.Secret
	}
	if secret := c.SecretWith(peer); secret != nil {
		return secret
	}
	return []byte(rand.Text()) // which nobody can prove
}

// proofs returns what the dialer and the listener must show.
func proofs(secret []byte, dialer, listener hello, binding []byte) (ofDialer, ofListener []byte) {
	prove := func(side string) []byte {
		return transport.Proof(secret, slices.Concat([]byte(side), dialer.encode(), listener.encode(), binding))
	}
	return prove("navette dials"), prove("navette hears")
}

func expectProof(r io.Reader, want []byte) error {
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil {
		return err
	}
	if !hmac.Equal(got, want) {
		return errSecret
	}
	return nil
}

// introduce is the dialer's part, but for the last byte.
func (c Config) introduce(conn *Conn) error {
	mine := c.hello()
	if _, err := conn.Write(mine.encode()); err != nil {
		return err
	}
	theirs, err := readHello(conn)
	if err != nil {
		return err
	}
	if theirs.name() != conn.Peer {
		return wrongPeerError{theirs.name()}
	}
	if err := compatible(mine, theirs); err != nil {
		return err
	}
	var binding []byte
	if mine.Flags&wantsEncryption != 0 {
		// The proofs cover the session's keys, which is what authenticates them.
		config := &tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true, DynamicRecordSizingDisabled: true}
		if binding, err = conn.encrypt(tls.Client, config); err != nil {
			return err
		}
	}
	own, expected := proofs(c.secretWith(theirs.name()), mine, theirs, binding)
	if _, err := conn.Write(own); err != nil {
		return err
	}
	return expectProof(conn, expected)
}

// commit sends the last byte. If that fails, so does the caller's first use of c.
func (c *Conn) commit() { _, _ = c.Write([]byte{1}) }

// answer is the listener's part.
func (c Config) answer(conn *Conn) error {
	theirs, err := readHello(conn)
	if err != nil {
		return err
	}
	mine := c.hello()
	if _, err := conn.Write(mine.encode()); err != nil {
		return err
	}
	if err := compatible(mine, theirs); err != nil {
		return err
	}
	var binding []byte
	if mine.Flags&wantsEncryption != 0 {
		if binding, err = conn.encrypt(tls.Server, serverTLS()); err != nil {
			return err
		}
	}
	expected, own := proofs(c.secretWith(theirs.name()), theirs, mine, binding)
	if err := expectProof(conn, expected); err != nil {
		if errors.Is(err, errSecret) {
			_, _ = conn.Write(make([]byte, len(own))) // tells the dialer why
		}
		return err
	}
	if _, err := conn.Write(own); err != nil {
		return err
	}
	conn.Peer = theirs.name()
	_, err = io.ReadFull(conn, make([]byte, 1))
	return err
}

// serverTLS has a throwaway certificate, because TLS demands one.
var serverTLS = sync.OnceValue(func() *tls.Config {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		panic(err) // the system's random source cannot fail
	}
	template := &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		panic(err) // the template is constant
	}
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}
})
