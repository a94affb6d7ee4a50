// Workers counts primes with one manager and many workers.
//
//	navette run -n 4 ./examples/workers -below 10000000
//
// Tasks take unequal times, so rank 0 hands the next one to whoever answers
// first. Tasks and results are plain structs, which need no declaration.
package main

import (
	"flag"
	"fmt"

	"github.com/navette-mpi/navette/mpi"
)

type task struct{ From, To int }

type result struct{ Primes, Largest int }

const manager = 0

const (
	tagTask = iota
	tagResult
	tagStop
)

func main() {
	below := flag.Int("below", 10_000_000, "count the primes below this number")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		total, err := countPrimes(world, *below)
		if err == nil && world.Rank() == manager {
			fmt.Printf("%d primes below %d; the largest is %d\n", total.Primes, *below, total.Largest)
		}
		return err
	})
}

// countPrimes returns the answer on the manager.
func countPrimes(world *mpi.Comm, below int) (result, error) {
	const span = 10_000
	switch {
	case world.Size() == 1:
		return task{0, below}.run(), nil
	case world.Rank() != manager:
		return result{}, work(world)
	}
	var tasks []task
	for from := 0; from < below; from += span {
		tasks = append(tasks, task{from, min(from+span, below)})
	}
	return manage(world, tasks)
}

// manage answers each result with a task, or once they run out with a stop.
func manage(world *mpi.Comm, tasks []task) (total result, _ error) {
	answer := make([]result, 1)
	for working := world.Size() - 1; working > 0; {
		status, err := world.Recv(answer, mpi.AnySource, tagResult)
		if err != nil {
			return result{}, err
		}
		total = result{total.Primes + answer[0].Primes, max(total.Largest, answer[0].Largest)}
		if len(tasks) > 0 {
			err = world.Send(tasks[:1], status.Source, tagTask)
			tasks = tasks[1:]
		} else {
			err = world.Send([]task{}, status.Source, tagStop)
			working--
		}
		if err != nil {
			return result{}, err
		}
	}
	return total, nil
}

// work asks for its first task with an empty result.
func work(world *mpi.Comm) error {
	answer, next := make([]result, 1), make([]task, 1)
	for {
		if err := world.Send(answer, manager, tagResult); err != nil {
			return err
		}
		status, err := world.Recv(next, manager, mpi.AnyTag)
		if err != nil || status.Tag == tagStop {
			return err
		}
		answer[0] = next[0].run()
	}
}

func (t task) run() (r result) {
	for n := t.From; n < t.To; n++ {
		if isPrime(n) {
			r = result{r.Primes + 1, n}
		}
	}
	return r
}

func isPrime(n int) bool {
	for divisor := 2; divisor*divisor <= n; divisor++ {
		if n%divisor == 0 {
			return false
		}
	}
	return n > 1
}
