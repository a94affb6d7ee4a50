// Workers counts primes with one manager and many workers.
//
//	navette run -n 4 ./examples/workers -below 10000000
//
// Tasks take unequal times, so rank 0 hands the next one to whoever answers
// first. Tasks and results are plain structs, which need no declaration.
// With --survive, the task of a worker that dies goes to another:
//
//	navette run --survive -n 4 ./examples/workers -lose 2
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"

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
	lose := flag.Int("lose", -1, "this worker exits during its first task")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		total, err := countPrimes(world, *below, func() {
			if world.Rank() == *lose {
				os.Exit(1)
			}
		})
		if err == nil && world.Rank() == manager {
			fmt.Printf("%d primes below %d; the largest is %d\n", total.Primes, *below, total.Largest)
		}
		return err
	})
}

// countPrimes returns the answer on the manager. Workers call begin before each task.
func countPrimes(world *mpi.Comm, below int, begin func()) (result, error) {
	const span = 10_000
	if world.Rank() != manager {
		return result{}, work(world, begin)
	}
	o := office{world: world, busy: map[int]task{}}
	for from := 0; from < below; from += span {
		o.tasks = append(o.tasks, task{from, min(from+span, below)})
	}
	for worker := 1; worker < world.Size(); worker++ {
		o.idle = append(o.idle, worker)
	}
	err := o.manage()
	return o.total, err
}

// An office is what the manager knows. Each live worker is idle or busy.
type office struct {
	world *mpi.Comm
	tasks []task
	idle  []int
	busy  map[int]task
	total result
}

// manage stops no worker before the end, since a task may yet come back.
func (o *office) manage() error {
	for {
		for ; len(o.tasks) > 0 && len(o.idle) > 0; o.tasks, o.idle = o.tasks[1:], o.idle[1:] {
			o.busy[o.idle[0]] = o.tasks[0]
			if err := o.send(o.tasks[:1], o.idle[0], tagTask); err != nil {
				return err
			}
		}
		if len(o.busy) == 0 {
			break
		}
		if err := o.collect(); err != nil {
			return err
		}
	}
	for _, t := range o.tasks { // there is no worker
		o.total.add(t.run())
	}
	for _, worker := range o.idle {
		if err := o.send(nil, worker, tagStop); err != nil {
			return err
		}
	}
	return nil
}

// send leaves a worker's death for collect to find.
func (o *office) send(tasks []task, worker, tag int) error {
	if err := o.world.Send(tasks, worker, tag); !errors.Is(err, mpi.ErrProcAborted) {
		return err
	}
	return nil
}

// collect takes one result, or takes back the tasks of the dead.
func (o *office) collect() error {
	answer := make([]result, 1)
	status, err := o.world.Recv(answer, mpi.AnySource, tagResult)
	if errors.Is(err, mpi.ErrProcAborted) {
		dead, err := o.world.AckFailed()
		for _, worker := range dead {
			if t, ok := o.busy[worker]; ok {
				o.tasks = append(o.tasks, t)
			}
			delete(o.busy, worker)
			o.idle = slices.DeleteFunc(o.idle, func(other int) bool { return other == worker })
		}
		return err
	}
	if _, expected := o.busy[status.Source]; err == nil && expected { // else its task has been handed on
		o.total.add(answer[0])
		delete(o.busy, status.Source)
		o.idle = append(o.idle, status.Source)
	}
	return err
}

func (r *result) add(other result) {
	r.Primes, r.Largest = r.Primes+other.Primes, max(r.Largest, other.Largest)
}

func work(world *mpi.Comm, begin func()) error {
	next := make([]task, 1)
	for {
		status, err := world.Recv(next, manager, mpi.AnyTag)
		if err != nil || status.Tag == tagStop {
			return err
		}
		begin()
		if err := world.Send([]result{next[0].run()}, manager, tagResult); err != nil {
			return err
		}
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
