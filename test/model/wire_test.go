package model

import (
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/sim/modelfile"
	"github.com/navette-mpi/navette/mpi"
)

// oneWay has every even rank send so many bytes to the next, twice, with a rest between.
func oneWay(t *testing.T, description string, ranks, bytes int, rest time.Duration) time.Duration {
	d, err := modelfile.Parse("test", strings.NewReader(description))
	return run(t, place(t, d, err, "", ranks), func(world *mpi.Comm) (err error) {
		data := make([]byte, bytes)
		for round := 0; round < 2 && err == nil; round++ {
			if world.Charge(time.Duration(round) * rest); world.Rank()%2 == 0 {
				err = world.Send(data, world.Rank()+1, 0)
			} else {
				_, err = world.Recv(data, world.Rank()-1, 0)
			}
		}
		return err
	}) - rest
}

func TestWiresTakeTheTimeThatTheirKeysSay(t *testing.T) {
	const mb, ms = 1_000_000, time.Millisecond
	with := func(replacements ...string) string { return strings.NewReplacer(replacements...).Replace(ring) }
	shaped := with(`"1000TB/s"`, `"100MB/s", burst = 1000000, burst-bandwidth = "1GB/s"`)
	cores := with("cores = 1,", `cores = 8, core-bandwidth = "500MB/s",`)
	for name, c := range map[string]struct {
		description  string
		ranks, bytes int
		rest, want   time.Duration
	}{
		"within the burst":        {shaped, 2, mb, 20 * ms, 2 * ms},
		"beyond the burst":        {shaped, 2, 3 * mb, 20 * ms, 40 * ms},
		"with no rest":            {shaped, 2, 3 * mb, 0, 50 * ms},
		"one pair of cores":       {cores, 2, mb, 0, 4 * ms},
		"four pairs of cores":     {cores, 8, mb, 0, 8 * ms},
		"overheads of a device":   {with(`"1000TB/s"`, `"1000TB/s", send-overhead = "1ms", receive-overhead = "3ms"`), 2, 8, 0, 7 * ms},
		"a core that copies in":   {with(`"1000TB/s"`, `"1000TB/s", receive-bandwidth = "100MB/s"`), 2, mb, 0, 20 * ms},
		"and one that copies out": {with(`"1000TB/s"`, `"1000TB/s", send-bandwidth = "100MB/s"`), 2, mb, 0, 20 * ms},
		"between sites":           {ring + `sites = {nodes = [1, 1], latency = "5ms", bandwidth = "100MB/s"}`, 2, mb, 0, 2 * (15 + 10) * ms},
	} {
		if got := oneWay(t, c.description, c.ranks, c.bytes, c.rest); (got - c.want).Abs() > c.want/25 {
			t.Errorf("%s: took %v, want %v", name, got, c.want)
		}
	}
}

func TestACopyFromTheNetworkLengthensTheComputingThatItInterrupts(t *testing.T) {
	const ms = time.Millisecond
	d, err := modelfile.Parse("test", strings.NewReader(strings.Replace(ring, `"1000TB/s"`, `"1000TB/s", receive-bandwidth = "100MB/s"`, 1)))
	got := run(t, place(t, d, err, "", 2), func(world *mpi.Comm) error {
		data := make([]byte, 1_000_000)
		if world.Rank() == 0 {
			return world.Send(data, 1, 0)
		}
		request := world.Irecv(data, 0, 0)
		world.Charge(50 * ms)
		return mpi.Waitall(request)
	})
	if got.Round(ms) != 60*ms {
		t.Errorf("took %v, want 50ms of computing and 10 of copying", got)
	}
}
