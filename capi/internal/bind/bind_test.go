package bind

import (
	"log"
	"slices"
	"strings"
	"testing"
)

// quietHost is a program without callbacks or environment, and so a job of one rank.
type quietHost struct{ Host }

func (quietHost) Getenv(string) string          { return "" }
func (quietHost) LastEntry() (int, uintptr)     { return 0, 0 }
func (quietHost) ChecksMemory() bool            { return false }
func (quietHost) InCall() bool                  { return false }
func (quietHost) Joined(int, bool, bool)        {}
func (quietHost) PublishQuery(int)              {}
func (quietHost) CallAtExit()                   {}
func (quietHost) FlushStreams()                 {}
func (quietHost) Run() *Run                     { return new(Run) }
func (quietHost) Initialized(int)               {}
func (quietHost) PublishType(uintptr, int)      {}
func (quietHost) PublishComm(uintptr, int, int) {}

func TestMain(m *testing.M) {
	Attach(quietHost{})
	if prepare("MPI_Init").run() != MPI_SUCCESS {
		log.Fatal("MPI_Init failed")
	}
	for _, h := range []handle{MPI_COMM_WORLD, MPI_COMM_SELF} {
		prepare("MPI_Comm_set_errhandler", int64(h), int64(MPI_ERRORS_RETURN)).run()
	}
	m.Run()
}

// A preparedCall is what an entry point passes to Go.
type preparedCall struct {
	number int
	frame  Frame
}

func prepare(name string, words ...int64) *preparedCall {
	c := &preparedCall{number: slices.IndexFunc(entries[:], func(e entry) bool { return e.name == name })}
	copy(c.frame[:], words)
	return c
}

func (c *preparedCall) run() int { return Dispatch(c.number, &c.frame, 0) }

// program stands for C's memory, since a global does not move.
var program struct {
	out, in  int32
	made     handle
	requests [64]handle
	statuses [2]status
	numbers  [8]int32
	name     [32]byte
}

func at[T any](p *T) int64 { return int64(addressOf(p)) }

const world, anInt = int64(MPI_COMM_WORLD), int64(MPI_INT)

func TestCommonCallsDoNotAllocate(t *testing.T) {
	receive := prepare("MPI_Irecv", at(&program.in), 1, anInt, 0, 5, world, at(&program.requests[0]))
	for name, calls := range map[string][]*preparedCall{
		"blocking": {
			receive,
			prepare("MPI_Send", at(&program.out), 1, anInt, 0, 5, world),
			prepare("MPI_Wait", at(&program.requests[0]), at(&program.statuses)),
		},
		"non-blocking": {
			receive,
			prepare("MPI_Isend_c", at(&program.out), 1, anInt, 0, 5, world, at(&program.requests[1])),
			prepare("MPI_Waitall", 2, at(&program.requests), at(&program.statuses)),
		},
		"exchange":  {prepare("MPI_Sendrecv", at(&program.out), 1, anInt, 0, 5, at(&program.in), 1, anInt, 0, 5, world, 0)},
		"reduction": {prepare("MPI_Allreduce", at(&program.out), at(&program.in), 1, anInt, int64(MPI_SUM), world)},
		"gathering": {prepare("MPI_Allgather", at(&program.out), 1, anInt, at(&program.in), 1, anInt, world)},
	} {
		allocations := testing.AllocsPerRun(100, func() {
			program.out++
			for _, c := range calls {
				if code := c.run(); code != MPI_SUCCESS {
					t.Fatalf("%s: code %d", entries[c.number].name, code)
				}
			}
		})
		if allocations != 0 || program.in != program.out {
			t.Errorf("%s: %v allocations; received %d of %d", name, allocations, program.in, program.out)
		}
	}
}

// With every argument zero, each handle is invalid and each address NULL.
func TestZeroArgumentsNeverCrash(t *testing.T) {
	ending := []string{"MPI_Abort", "MPI_Finalize"}
	succeeding := []string{"MPI_Buffer_attach", "MPI_Buffer_attach_c", "MPI_Buffer_flush", "MPI_Free_mem", "MPI_Startall", "MPI_Waitall"}
	for _, e := range entries {
		if !slices.Contains(ending, e.name) && !slices.Contains(succeeding, e.name) {
			code := prepare(e.name).run()
			if _, unknown := codeText(code); code == MPI_SUCCESS || unknown != nil {
				t.Errorf("%s returns %d", e.name, code)
			}
		}
	}
}

func TestFrontEndsLearnTheShapeOfACommunicator(t *testing.T) {
	program.in, program.out = 1, 0
	prepare("MPI_Cart_create", world, 1, at(&program.in), at(&program.out), 0, at(&program.made)).run()
	for h, want := range map[handle][]int64{MPI_COMM_WORLD: {0, 1, 0, 0}, program.made: {0, 1, 2, 2}, MPI_COMM_NULL: {-1, 0, 0, 0}} {
		f := Frame{int64(h), 9, 9, 9, 9}
		if code := Dispatch(callShape, &f, 0); code != MPI_SUCCESS || !slices.Equal(f[1:5], want) {
			t.Errorf("%#x: code %d and %v, want %v", h, code, f[1:5], want)
		}
	}
}

func TestAnUnsupportedExtensionIsNamed(t *testing.T) {
	copy(program.name[:], "MPIX_Stream_create")
	code := Dispatch(callUnsupported, &Frame{at(&program.name)}, 0)
	if text, _ := codeText(code); code != MPI_ERR_UNSUPPORTED_OPERATION || !strings.Contains(text, "MPIX_Stream_create") {
		t.Errorf("code %d: %s", code, text)
	}
}

func TestDarrayTellsABlockOf19FromTheDefault(t *testing.T) {
	for block, want := range map[int32]int32{MPI_DISTRIBUTE_DFLT_DARG: 15, blockOf19: 19} {
		n := &program.numbers
		*n = [8]int32{30, MPI_DISTRIBUTE_BLOCK, block, 2}
		prepare("MPI_Type_create_darray", 2, 0, 1, at(&n[0]), at(&n[1]), at(&n[2]), at(&n[3]), MPI_ORDER_C, int64(MPI_BYTE), at(&program.made)).run()
		prepare("MPI_Type_size", int64(program.made), at(&program.in)).run()
		prepare("MPI_Type_get_contents", int64(program.made), 8, 0, 1, at(n), 0, at(&program.made)).run()
		if program.in != want || n[5] != block {
			t.Errorf("%d: size %d, contents %v", block, program.in, *n)
		}
	}
}

// BenchmarkRequests is the cost of a request's handle: 64 sends to MPI_PROC_NULL and a wait for all.
func BenchmarkRequests(b *testing.B) {
	send := prepare("MPI_Isend", at(&program.out), 1, anInt, MPI_PROC_NULL, 0, world, 0)
	wait := prepare("MPI_Waitall", int64(len(program.requests)), at(&program.requests), 0)
	for b.Loop() {
		for i := range program.requests {
			send.frame[6] = at(&program.requests[i])
			send.run()
		}
		wait.run()
	}
}

// BenchmarkConversion is the cost of a call beyond the crossing: a send to MPI_PROC_NULL.
func BenchmarkConversion(b *testing.B) {
	send := prepare("MPI_Send", at(&program.out), 1, anInt, MPI_PROC_NULL, 0, world)
	for b.Loop() {
		send.run()
	}
}
