//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/mpi"
)

// rankMain is the program of the scripts. Each argument is a step, written
// [RANK:]NAME[=VALUE]; with RANK, the other ranks skip it.
func rankMain() {
	r := &scriptedRank{signals: make(chan os.Signal, 8), environ: os.Environ()}
	r.rank, _ = strconv.Atoi(os.Getenv("NAVETTE_RANK"))
	for _, step := range os.Args[1:] {
		name, value, _ := strings.Cut(step, "=")
		if only, rest, limited := strings.Cut(name, ":"); limited {
			if name = rest; only != strconv.Itoa(r.rank) {
				continue
			}
		}
		if err := r.do(name, value); err != nil {
			log.Fatalf("%s: %v", step, err)
		}
	}
}

type scriptedRank struct {
	rank    int
	session bootstrap.Session
	signals chan os.Signal
	environ []string
}

func (r *scriptedRank) do(step, value string) (err error) {
	number, _ := strconv.Atoi(value)
	switch step {
	case "join":
		r.session, err = bootstrap.Join(os.Getenv, "")
	case "publish":
		return r.session.Publish(fmt.Appendf(nil, "card %d", r.session.Membership().Self.Index))
	case "meet":
		return r.meet()
	case "describe":
		m := r.session.Membership()
		fmt.Printf("%s of %d, cores %d, secret %d\n", m.Map.Describe(m.Self), m.Map.Ranks(), m.Map.Hosts()[m.Map.BlockOf(m.Self).Host].Cores, len(m.Secret))
	case "close":
		return r.session.Close()
	case "fail", "follow":
		r.session.Fail(bootstrap.Failure{Rank: r.rank, Status: number, Message: "told to " + step, Secondary: step == "follow"})
	case "exit":
		os.Exit(number)
	case "say":
		fmt.Println(value)
	case "mark":
		return os.WriteFile(filepath.Join(os.Getenv("WORK"), fmt.Sprintf("%s%d.pid", value, r.rank)), fmt.Append(nil, os.Getpid()), 0o600)
	case "await":
		for _, err := os.Stat(value); err != nil; _, err = os.Stat(value) {
			time.Sleep(time.Millisecond)
		}
	case "hang":
		time.Sleep(time.Hour)
	case "catch":
		signal.Notify(r.signals, unix.SIGTERM, unix.SIGUSR1, unix.SIGINT)
	case "signal":
		fmt.Println("got", unix.SignalName((<-r.signals).(unix.Signal)))
	case "unread":
		fmt.Println("unread signals:", len(r.signals))
	case "cpus":
		fmt.Printf("processors %d, threads %d\n", len(cpus.Local().Allowed), runtime.GOMAXPROCS(0))
	case "flood":
		return r.flood(number)
	case "mpi":
		mpi.Main(func(world *mpi.Comm) error { return r.compute(world, value) })
	case "paths":
		mpi.Main(visitRing)
	case "run", "run-old": // the second with the environment that the process began with
		cmd := exec.Command("sh", "-c", value)
		if cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr; step == "run-old" {
			cmd.Env = r.environ
		}
		return cmd.Run()
	case "become":
		return unix.Exec("/bin/sh", []string{"sh", "-c", "exec " + value}, os.Environ())
	case "call":
		return callServer(value)
	case "audit":
		return audit()
	default:
		return errors.New("no such step")
	}
	return err
}

// compute sums over the world once. Then rank 0 does as it is told, while the
// others go on to a barrier.
func (r *scriptedRank) compute(world *mpi.Comm, then string) error {
	count, err := world.AllreduceOne(1, mpi.Sum)
	if err == nil && then == "loop" {
		for err = r.do("mark", "rank"); err == nil; {
			_, err = world.AllreduceOne(1, mpi.Sum)
		}
	}
	if err != nil {
		return err
	}
	if world.Rank() == 0 {
		fmt.Println(count, "ranks")
		switch then {
		case "panic":
			panic("out of cheese")
		case "error":
			return errors.New("out of cheese")
		case "abort":
			world.Abort(256)
		case "return":
			return nil
		}
	}
	return world.Barrier()
}

// meet looks every process up, and so is also a barrier.
func (r *scriptedRank) meet() error {
	world := r.session.Membership().Map
	for i := range world.Processes() {
		card, err := r.session.Lookup(context.Background(), world.Process(i))
		if err != nil {
			return err
		}
		if string(card) != fmt.Sprint("card ", i) {
			return fmt.Errorf("process %d has the card %q", i, card)
		}
	}
	return nil
}

func floodLine(rank, i int) string {
	return fmt.Sprintf("%d %d %s", rank, i, strings.Repeat(string(rune('a'+rank)), 100+i%400))
}

// flood writes lines as C does: in blocks that end in mid-line.
func (r *scriptedRank) flood(lines int) error {
	out := bufio.NewWriterSize(os.Stdout, 4096)
	for i := range lines {
		fmt.Fprintln(out, floodLine(r.rank, i))
	}
	return out.Flush()
}

// audit checks that the input is floods, in whole lines and each in order.
func audit() error {
	next, total := map[int]int{}, 0
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); total++ {
		first, _, _ := strings.Cut(lines.Text(), " ")
		rank, _ := strconv.Atoi(first)
		if lines.Text() != floodLine(rank, next[rank]) {
			return fmt.Errorf("line %d is %q", total, lines.Text())
		}
		next[rank]++
	}
	fmt.Println(total, "lines from", len(next), "ranks")
	return nil
}
