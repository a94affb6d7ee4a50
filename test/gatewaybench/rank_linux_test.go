package gatewaybench

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

const figuresMark = "figures:"

// play runs one part between ranks 0 and 1. Rank 0 prints the figures.
func play(world *mpi.Comm, part string, args []string) error {
	var numbers []int
	for _, arg := range args {
		number, err := strconv.Atoi(arg)
		if err != nil {
			return err
		}
		numbers = append(numbers, number)
	}
	parts := map[string]func(*mpi.Comm, []int) ([]any, error){"stream": stream, "bounce": bounce, "burden": burden}
	results, err := parts[part](world, numbers)
	if err == nil && world.Rank() == 0 {
		fmt.Println(append([]any{figuresMark}, results...)...)
	}
	return err
}

// pass sends so many messages from rank 1 to rank 0, by blocking calls.
func pass(world *mpi.Comm, message []byte, count int) (err error) {
	for i := 0; i < count && err == nil; i++ {
		if world.Rank() == 1 {
			err = world.Send(message, 0, 0)
		} else {
			_, err = world.Recv(message, 1, 0)
		}
	}
	return err
}

// stream takes the size of a message and the bytes to warm up with and to time.
// It gives bytes per second at the receiver.
func stream(world *mpi.Comm, args []int) ([]any, error) {
	size, warmUp, timed := args[0], args[1], args[2]
	message := make([]byte, size)
	err := pass(world, message, max(warmUp/size, 1))
	start := time.Now()
	err = cmp.Or(err, pass(world, message, timed/size))
	return []any{float64(timed) / time.Since(start).Seconds()}, err
}

// bounce takes a number of round trips, and gives the median of the microseconds that 8 bytes need one way.
func bounce(world *mpi.Comm, args []int) ([]any, error) {
	message, other := make([]byte, 8), 1-world.Rank()
	times := make([]time.Duration, args[0])
	for i := range times {
		start := time.Now()
		for turn := range 2 {
			var err error
			if turn == world.Rank() {
				err = world.Send(message, other, 0)
			} else {
				_, err = world.Recv(message, other, 0)
			}
			if err != nil {
				return nil, err
			}
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return []any{times[len(times)/2].Seconds() * 1e6 / 2}, nil
}

// burden passes one message of the given size and then rests for so many seconds.
// It gives the rate, the greatest peak memory of a gateway in bytes, and the
// seconds of processor time that the gateways took together during the rest.
func burden(world *mpi.Comm, args []int) ([]any, error) {
	message, err := make([]byte, args[0]), world.Barrier()
	start := time.Now()
	err = cmp.Or(err, pass(world, message, 1))
	rate := float64(len(message)) / time.Since(start).Seconds()
	time.Sleep(100 * time.Millisecond)
	peak, before := inspectGateways()
	time.Sleep(time.Duration(args[1]) * time.Second)
	if _, after := inspectGateways(); peak > 0 {
		return []any{rate, peak, (after - before).Seconds()}, cmp.Or(err, world.Barrier())
	}
	return nil, fmt.Errorf("found no gateway")
}

// inspectGateways looks at those that the benchmark's own navette runs.
func inspectGateways() (peak int64, used time.Duration) {
	navette, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", os.Getppid()))
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if program, _ := os.Readlink(dir + "/exe"); program != navette || !strings.HasSuffix(read(dir+"/cmdline"), "\x00gateway\x00") {
			continue
		}
		var kibibytes int64
		_, line, _ := strings.Cut(read(dir+"/status"), "VmHWM:")
		_, _ = fmt.Sscan(line, &kibibytes)
		peak = max(peak, kibibytes<<10)
		threads, _ := filepath.Glob(dir + "/task/*/schedstat")
		for _, thread := range threads {
			var nanoseconds int64
			_, _ = fmt.Sscan(read(thread), &nanoseconds)
			used += time.Duration(nanoseconds)
		}
	}
	return peak, used
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
