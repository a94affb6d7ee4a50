// Package bind implements the functions of the C interface. It keeps what only C
// has: handles, names, error handlers and callbacks. The meaning of each call lies
// in the packages that the Go interface uses too.
//
// A function TypeSize implements MPI_Type_size, its large-count twin and, if it
// takes a Form, its non-blocking and persistent forms. The generator reads its
// signature and writes the conversions into package dispatch: the results go to the
// C function's last results, an error to the error handler, and the parameters
// take the other C arguments in order, as their types choose:
//
//	int, bool, string          the value; a string must not be NULL
//	cmem.Address, abi.Handle   the value, unchecked
//	*Comm, *Datatype, ...      the object of a handle, which must be live
//	Hints                      an info, which may be null
//	*abi.Handle, *int32, ...   a variable, which must not be NULL
//	cmem.Text                  room for a string, which must not be NULL
//	Statuses                   one status or many, which may be ignored
//	cmem.Integers, .Handles    an array, checked when its length is known
//	datatype.Buffer            address, count and datatype, checked
//	RawBuffer                  the same three, unchecked
//	*comm.Side                 a checked buffer, a rank and a tag
//	*Target                    a rank, a displacement, a count and a datatype
//	*Side, *SideV, *SideW      one side of a collective, checked if it is significant
//	*mpiio.Access              the kind of a read or write, and its offset if it has one
//	*engine.Rank               no argument: the own rank, once MPI_Init or a session is in force
//	Large, Form                which twin or form was called
package bind
