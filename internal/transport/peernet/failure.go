package peernet

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"

	"github.com/navette-mpi/navette/internal/base/resource"
)

var errSilent = errors.New("it accepts the connection but does not answer")

// A DialError says how each address failed.
type DialError struct{ Attempts []Attempt }

// An Attempt is the last try of one address.
type Attempt struct {
	Address string // host and port
	Err     error
}

func (e *DialError) Error() string {
	var tried []string
	for _, a := range e.Attempts {
		tried = append(tried, a.Address+" ("+explain(a.Err)+")")
	}
	text := "tried " + strings.Join(tried, ", ")
	if slices.ContainsFunc(e.Attempts, func(a Attempt) bool { return isTimeout(a.Err) }) {
		text += "; if a firewall is in the way, open a range of ports and name it in the setting ports" +
			"; if the peer is stopped, its listen queue may be full, which net.core.somaxconn bounds"
	}
	return text
}

// Unwrap returns the error of each attempt.
func (e *DialError) Unwrap() (errs []error) {
	for _, a := range e.Attempts {
		errs = append(errs, a.Err)
	}
	return errs
}

// LacksDescriptors reports whether err came of either end having too many files open.
func LacksDescriptors(err error) bool {
	return resource.LacksDescriptors(err) || errors.Is(err, errDescriptors)
}

// IsRefusal reports whether err says that nothing listens at the address.
func IsRefusal(err error) bool { return errors.Is(err, errnoRefused) }

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

// isFinal reports whether trying the same address again is pointless. A member
// listens before it gives out its address, so a refusal is final.
func isFinal(err error) bool {
	_, wrongPeer := errors.AsType[wrongPeerError](err)
	_, mismatch := errors.AsType[*VersionError](err)
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	return wrongPeer || mismatch || isLookup && lookup.IsNotFound ||
		slices.ContainsFunc([]error{errnoRefused, errStranger, errSecret, errEncryption, errSilent},
			func(final error) bool { return errors.Is(err, final) })
}

// explain leaves out the addresses that package net repeats in its errors.
func explain(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the name does not resolve"
	}
	errno, isErrno := errors.AsType[syscall.Errno](err)
	switch {
	case isTimeout(err):
		return "no answer"
	case resource.LacksDescriptors(err):
		return "this process is out of file descriptors; raise ulimit -n"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it hangs up"
	case isErrno:
		return errno.Error()
	}
	return err.Error()
}
