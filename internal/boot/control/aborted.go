package control

func init() { register(Aborted{}) }

// Aborted says that a rank of a job that outlives its ranks has aborted some processes, its own among them.
type Aborted struct {
	Rank, Status int
	Processes    []int
	Message      string
}
