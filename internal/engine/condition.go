package engine

// A Condition is something that other processes bring about in shared memory, with no frame.
type Condition interface {
	// Holds runs under the engine's lock and must not call it.
	Holds() bool
}

// SpinUntil drives the transports, at the pace of any wait, until c holds or the time to sleep
// has come. No frame announces c, so a caller that must wait longer asks for a message.
func (p *Process) SpinUntil(c Condition) {
	p.lock()
	defer p.unlock()
	if p.poller != nil || len(p.config.Transports) == 0 {
		return
	}
	w := p.newWaiter(nil)
	w.pending, p.until, p.poller = 1, c, w
	p.waits++
	p.spin(w)
	p.until, p.poller, p.unsettled = nil, nil, true
	p.recycleWaiter(w)
	if p.sleepers.first != nil || p.selected > 0 {
		p.handOver()
	}
}

// SpinNoMore has the next wait sleep at once, since it continues one that has lasted.
func (p *Process) SpinNoMore() {
	p.lock()
	defer p.unlock()
	p.pace.spent = true
}

// SharesMemory reports whether p reaches the other processes of its host through shared memory.
func (p *Process) SharesMemory() bool { return p.config.SharesMemory }
