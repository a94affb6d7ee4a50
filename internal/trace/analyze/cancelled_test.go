package analyze_test

import (
	"math/rand/v2"
	"testing"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
)

// All messages share an envelope, and the line of a send is that of its receive.
func TestSendsThatStandMeetTheirReceivesWhateverIsCancelled(t *testing.T) {
	for seed := range uint64(60) {
		random, job := rand.New(rand.NewPCG(seed, 0)), tracetest.New(t, tracetest.Config{Ranks: 2})
		from, to := int(seed%2), int(1-seed%2)
		sender, receiver := job.Ranks[from], job.Ranks[to]
		var receives []func()
		var want, got [2]int64 // count and bytes
		for line := 1; line <= 12; line++ {
			bytes := 8 << random.IntN(2)
			if random.IntN(2) == 0 {
				m, request := sender.Offer("Issend", format.Start, line, to, 0, bytes)
				if sender.Withdraw(m, request); random.IntN(3) > 0 { // or else it never left
					receiver.Queue(m)
					receiver.Remove(m)
				}
				continue
			}
			m, matched := sender.Send(line, to, 0, bytes), random.IntN(2) == 0
			receiver.Queue(m)
			want, receives = [2]int64{want[0] + 1, want[1] + int64(bytes)}, append(receives, func() {
				if !matched {
					receiver.Recv(line, m)
					return
				}
				span := receiver.Enter("Mprobe", format.Receive, line, from, 0)
				receiver.Remove(m)
				receiver.Leave(span)
				receiver.Mrecv(line, m)
			})
			for ; len(receives) > 0 && random.IntN(2) == 0; receives = receives[1:] {
				receives[0]()
			}
		}
		for _, receive := range receives {
			receive()
		}
		loaded := job.Load()
		lineOf := func(s analyze.Side) int { return loaded.Sites[loaded.Ranks[s.Rank].Calls[s.Starter].Site].Line }
		for _, m := range loaded.Messages {
			if m.Whole() == m.Cancelled || m.Whole() && lineOf(m.Send) != lineOf(m.Receive) {
				t.Errorf("seed %d: %+v", seed, m)
			}
		}
		loaded.Flows(func(f analyze.Flow) { got = [2]int64{got[0] + f.Count, got[1] + f.Count*f.Bytes} })
		if got != want || len(loaded.Warnings) > 0 {
			t.Errorf("seed %d: the traffic is %v, want %v; %q", seed, got, want, loaded.Warnings)
		}
	}
}
