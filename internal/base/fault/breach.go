package fault

// Tolerate is shown each breach that is let pass. The C library sets it, once.
var Tolerate func(breach error)

// Breach judges a breach of the standard that does no harm, and that Open MPI and MPICH
// both accept. A Go program gets it as an error. For a C program Breach returns nil,
// and the caller goes on as those libraries do. It must run in the program's call.
func Breach(err error) error {
	if err == nil || Tolerate == nil {
		return err
	}
	Tolerate(err)
	return nil
}
