package gatewaybench

import (
	"net"
	"testing"
	"time"
)

// A wire is one direction of a long link.
type wire struct {
	delay time.Duration
	rate  float64 // bytes per second
}

// startDelayingRelay returns an address whose connections lead to target over two wires.
func startDelayingRelay(b *testing.B, target string, w wire) string {
	listener := listen(b, "127.0.0.1:0")
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				near.Close()
				continue
			}
			go w.carry(near, far)
			go w.carry(far, near)
		}
	}()
	return listener.Addr().String()
}

type parcel struct {
	data []byte
	due  time.Time
}

// carry takes bytes at the wire's rate, and holds as many as that needs.
func (w wire) carry(from, to net.Conn) {
	const parcelSize, burst = 64 << 10, 4 * time.Millisecond
	flying, idle := make(chan parcel, 1<<14), make(chan []byte, 1<<14)
	go func() {
		defer to.Close()
		for p := range flying {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the reader finds out
			idle <- p.data[:parcelSize]
		}
	}()
	defer close(flying)
	for free := time.Now(); ; time.Sleep(time.Until(free) - burst) {
		var buffer []byte
		select {
		case buffer = <-idle:
		default:
			buffer = make([]byte, parcelSize)
		}
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if now := time.Now(); now.After(free) {
			free = now
		}
		free = free.Add(time.Duration(float64(n) / w.rate * float64(time.Second)))
		flying <- parcel{buffer[:n], free.Add(w.delay)}
	}
}
