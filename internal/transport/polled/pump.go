package polled

import (
	"bytes"
	"net"
	"sync"
	"time"
)

const (
	pumpSize   = 256 << 10 // held in each direction
	pumpRead   = 32 << 10
	pumpLinger = time.Second // for what is unwritten at close
)

// A pump is the portable socket: two goroutines do the blocking.
type pump struct {
	conn   net.Conn
	signal func()

	mu       sync.Mutex
	changed  sync.Cond
	in       bytes.Buffer
	out      []byte
	readErr  error
	writeErr error
	full     bool // a write was turned away
	closed   bool
}

func newPump(conn net.Conn, workers *sync.WaitGroup, signal func()) *pump {
	p := &pump{conn: conn, signal: signal}
	p.changed.L = &p.mu
	workers.Go(p.pumpIn)
	workers.Go(p.pumpOut)
	return p
}

func (p *pump) pumpIn() {
	buffer := make([]byte, pumpRead)
	for more := true; more; {
		n, err := p.conn.Read(buffer)
		p.mu.Lock()
		if p.in.Len() == 0 || err != nil {
			p.signal()
		}
		p.in.Write(buffer[:n])
		p.readErr = err
		for p.in.Len() >= pumpSize && !p.closed {
			p.changed.Wait()
		}
		more = err == nil && !p.closed
		p.mu.Unlock()
	}
}

func (p *pump) pumpOut() {
	defer p.conn.Close()
	var buffer []byte
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		for len(p.out) == 0 && !p.closed {
			p.changed.Wait()
		}
		if len(p.out) == 0 {
			return
		}
		buffer, p.out = p.out, buffer[:0]
		if p.full {
			p.full = false
			p.signal()
		}
		p.mu.Unlock()
		_, err := p.conn.Write(buffer)
		p.mu.Lock()
		if err != nil {
			p.writeErr = err
		}
	}
}

func (p *pump) Read(dst []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.in.Len() >= pumpSize {
		p.changed.Broadcast()
	}
	n, _ := p.in.Read(dst)
	if p.in.Len() > 0 {
		return n, nil
	}
	return n, p.readErr
}

func (p *pump) Write(vector [][]byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writeErr != nil {
		return 0, p.writeErr
	}
	before := len(p.out)
	p.out = gather(p.out, vector, pumpSize)
	p.full = len(p.out) == before
	p.changed.Broadcast()
	return len(p.out) - before, nil
}

// gather appends as much of vector to dst as keeps it within limit.
func gather(dst []byte, vector [][]byte, limit int) []byte {
	for _, part := range vector {
		dst = append(dst, part[:min(len(part), limit-len(dst))]...)
	}
	return dst
}

func (p *pump) WatchWrites(bool) {}

func (p *pump) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	time.AfterFunc(pumpLinger, func() { p.conn.Close() }) // not every connection has deadlines
	p.changed.Broadcast()
}
