// Library shows code that uses MPI on its own, through sessions: main passes it
// no communicator, and calls neither Main nor Init.
//
//	navette run -n 4 ./examples/library
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/navette-mpi/navette/mpi"
)

// A tally adds up numbers over the ranks of a process set.
type tally struct {
	session *mpi.Session
	ranks   *mpi.Comm
}

func openTally(set string) (*tally, error) {
	session, err := mpi.NewSession()
	if err != nil {
		return nil, err
	}
	members, err := session.Group(set)
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	ranks, err := session.CreateFromGroup(members, "example.org/tally")
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return &tally{session, ranks}, nil
}

func (t *tally) report(what string, mine int) error {
	total, err := t.ranks.AllreduceOne(mine, mpi.Sum)
	if err == nil && t.ranks.Rank() == 0 {
		fmt.Printf("%s: %d\n", what, total)
	}
	return err
}

func run() error {
	job, err := openTally("mpi://WORLD")
	if err != nil {
		return err
	}
	host, err := openTally("navette://host")
	if err != nil {
		return err
	}
	return errors.Join(
		host.report("ranks on this host", 1), host.session.Close(),
		job.report("ranks in the job", 1), job.session.Close(),
	)
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
