// Package peernet makes TCP connections between the members of a job.
//
// A member is known by its name and the job's secret, never by its address:
// a dialer tries every address it was given, and both ends prove who they are
// before a connection is handed to the caller.
package peernet

import (
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
)

// Role says what kind of member a Name stands for.
type Role uint8

// The roles.
const (
	Process Role = iota
	Launcher
	Agent
	Gateway
	Port // either end of a call to an MPI port
)

// Name identifies a member of a job.
type Name struct {
	Role  Role
	Job   placement.Job
	Index int32 // among the members of that role
}

func (n Name) String() string {
	role := "member"
	if roles := [...]string{"process", "launcher", "agent", "gateway", "port"}; int(n.Role) < len(roles) {
		role = roles[n.Role]
	}
	return fmt.Sprintf("%s %d of job %08x", role, n.Index, uint32(n.Job))
}

// Config is one member's identity and its choice of network.
type Config struct {
	Self     Name
	Secret   []byte
	Settings settings.Values

	// SecretWith, if set, gives each peer a secret of its own, and nil to a stranger.
	SecretWith func(Name) []byte
}

// Conn is a connection whose other end has proved to be Peer.
type Conn struct {
	net.Conn
	Peer Name

	socket net.Conn
	lower  *underlay // nil unless encrypted
}

// Socket returns the TCP connection beneath c, or nil if it has another kind.
func (c *Conn) Socket() *net.TCPConn {
	socket, _ := c.socket.(*net.TCPConn)
	return socket
}

// Encrypted reports whether c speaks TLS.
func (c *Conn) Encrypted() bool { return c.lower != nil }

// Rebase makes an encrypted connection move its ciphertext through lower
// instead of its socket. No call on c may be under way.
func (c *Conn) Rebase(lower net.Conn) { c.lower.Conn = lower }

// Close closes the socket at once, without the parting alert of TLS, which can block.
func (c *Conn) Close() error { return c.socket.Close() }

// LimitSilence makes the connection fail once the peer's kernel has taken no
// data and answered no probe for about limit. A peer that stops reading for
// that long can cause the same, so the caller must be able to reconnect.
func (c *Conn) LimitSilence(limit time.Duration) {
	_ = c.Socket().SetKeepAliveConfig(keepAlive(limit))
	c.limitUnacknowledged(limit)
}

// limitUnacknowledged bounds retransmission; zero restores the system's bound.
// Not every kernel or sandbox has the option, and connections work without it.
func (c *Conn) limitUnacknowledged(limit time.Duration) {
	if limit > 0 {
		limit = max(limit, time.Second)
	}
	if raw, err := c.Socket().SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = limitRetransmission(fd, limit) })
	}
}

// keepAlive returns probes that end an idle connection after about limit.
func keepAlive(limit time.Duration) net.KeepAliveConfig {
	step := min(max(limit/5, time.Second), time.Hour)
	return net.KeepAliveConfig{Enable: limit > 0, Idle: step, Interval: step, Count: 4}
}

// underlay lets the connection beneath TLS be replaced.
type underlay struct{ net.Conn }

func (c *Conn) encrypt(wrap func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) (binding []byte, _ error) {
	c.lower = &underlay{c.socket}
	secured := wrap(c.lower, config)
	if err := secured.Handshake(); err != nil {
		return nil, err
	}
	c.Conn = secured
	state := secured.ConnectionState()
	return state.ExportKeyingMaterial("EXPORTER-navette-handshake", nil, 32)
}
