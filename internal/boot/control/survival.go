package control

// Of a job that outlives its ranks, from a process to the launcher.
type (
	// Suspected says that a process cannot reach another.
	Suspected struct {
		By, Process int
		Reason      string
	}

	// Crashed says that a rank has died, though its process may live on.
	Crashed struct {
		Process, Rank, Status int
		Message               string
	}

	// Aborted says that a rank has aborted some processes, its own among them.
	Aborted struct {
		Rank, Status int
		Processes    []int
		Message      string
	}

	// Closing says that a process waits for Released.
	Closing struct {
		Process int
		Noticed []int // the dead ranks of which its program was told
	}
)

// From the launcher to every process.
type (
	// Died names consecutive ranks of one process. With Ended that process is gone,
	// or else its agent kills it.
	Died struct {
		Process, First, Ranks int
		Ended                 bool
		Reason                string
	}

	// Released says that all processes that live are closing.
	Released struct{}
)
