package bind

// A Frame is the arguments of a call, in C's memory. Only as many words exist
// as the function has arguments, or four if that is more.
type Frame [16]int64

// These return an argument by its place, from 0.

func (f *Frame) int(word int) int         { return int(f[word]) }
func (f *Frame) address(word int) address { return address(f[word]) }
func (f *Frame) handle(word int) handle   { return handle(f[word]) }

// integers returns an array of int or, if wide, of MPI_Count or MPI_Aint.
func (f *Frame) integers(word int, wide bool, name string) integers {
	return integers{f.address(word), wide, name}
}

// handles returns an array of handles.
func (f *Frame) handles(word int, name string) handles { return handles{f.address(word), name} }

// text returns room for a string, which must not be NULL.
func (f *Frame) text(word int, name string) (text, error) {
	if first := f.address(word).as[byte](); first != nil {
		return text{first}, nil
	}
	return text{}, isNull(name)
}
