package engine

import "iter"

// Way is the former name of Conn.
type Way = Conn

// Ways is the former name of Conns.
func (p *Process) Ways() iter.Seq[*Conn] { return p.Conns() }

// Way is the former name of Conn.
func (e *Event) Way() *Conn { return e.Conn() }
