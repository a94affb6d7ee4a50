package dispatch

import (
	"log"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/bind"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/program"
)

// quietHost is a program without callbacks or environment, and so a job of one rank.
type quietHost struct{ program.Interface }

func (quietHost) Getenv(string) string                 { return "" }
func (quietHost) Navette() string                      { return "" }
func (quietHost) LastEntry() (int, uintptr)            { return 0, 0 }
func (quietHost) ChecksMemory() bool                   { return false }
func (quietHost) InCall() bool                         { return false }
func (quietHost) Joined(int, bool, bool)               {}
func (quietHost) PublishQuery(int)                     {}
func (quietHost) CallAtExit()                          {}
func (quietHost) FlushStreams()                        {}
func (quietHost) PublishFastPath(unsafe.Pointer, bool) {}
func (quietHost) Initialized(int)                      {}
func (quietHost) PublishType(uintptr, int)             {}
func (quietHost) PublishComm(uintptr, int, int)        {}

func TestMain(m *testing.M) {
	Attach(quietHost{})
	if prepare("MPI_Init").run() != abi.MPI_SUCCESS {
		log.Fatal("MPI_Init failed")
	}
	for _, h := range []abi.Handle{abi.MPI_COMM_WORLD, abi.MPI_COMM_SELF} {
		prepare("MPI_Comm_set_errhandler", int64(h), int64(abi.MPI_ERRORS_RETURN)).run()
	}
	m.Run()
}

// A preparedCall is what an entry point passes to Go.
type preparedCall struct {
	number int
	frame  cmem.Frame
}

func prepare(name string, words ...int64) *preparedCall {
	c := &preparedCall{number: slices.IndexFunc(entries[:], func(e entry) bool { return e.name == name })}
	copy(c.frame[:], words)
	return c
}

func (c *preparedCall) run() int { return Dispatch(c.number, &c.frame, 0) }

// memory stands for C's memory, since a global does not move.
var memory struct {
	out, in  int32
	made     abi.Handle
	requests [64]abi.Handle
	statuses [2]bind.Status
	numbers  [8]int32
	name     [32]byte
}

func at[T any](p *T) int64 { return int64(cmem.AddressOf(p)) }

const world, anInt = int64(abi.MPI_COMM_WORLD), int64(abi.MPI_INT)

func TestCommonCallsDoNotAllocate(t *testing.T) {
	receive := prepare("MPI_Irecv", at(&memory.in), 1, anInt, 0, 5, world, at(&memory.requests[0]))
	for name, calls := range map[string][]*preparedCall{
		"blocking": {
			receive,
			prepare("MPI_Send", at(&memory.out), 1, anInt, 0, 5, world),
			prepare("MPI_Wait", at(&memory.requests[0]), at(&memory.statuses)),
		},
		"non-blocking": {
			receive,
			prepare("MPI_Isend_c", at(&memory.out), 1, anInt, 0, 5, world, at(&memory.requests[1])),
			prepare("MPI_Waitall", 2, at(&memory.requests), at(&memory.statuses)),
		},
		"exchange":  {prepare("MPI_Sendrecv", at(&memory.out), 1, anInt, 0, 5, at(&memory.in), 1, anInt, 0, 5, world, 0)},
		"reduction": {prepare("MPI_Allreduce", at(&memory.out), at(&memory.in), 1, anInt, int64(abi.MPI_SUM), world)},
		"gathering": {prepare("MPI_Allgather", at(&memory.out), 1, anInt, at(&memory.in), 1, anInt, world)},
	} {
		allocations := testing.AllocsPerRun(100, func() {
			memory.out++
			for _, c := range calls {
				if code := c.run(); code != abi.MPI_SUCCESS {
					t.Fatalf("%s: code %d", entries[c.number].name, code)
				}
			}
		})
		if allocations != 0 || memory.in != memory.out {
			t.Errorf("%s: %v allocations; received %d of %d", name, allocations, memory.in, memory.out)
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
			if _, unknown := errcode.Text(code); code == abi.MPI_SUCCESS || unknown != nil {
				t.Errorf("%s returns %d", e.name, code)
			}
		}
	}
}

func TestFrontEndsLearnTheShapeOfACommunicator(t *testing.T) {
	memory.in, memory.out = 1, 0
	prepare("MPI_Cart_create", world, 1, at(&memory.in), at(&memory.out), 0, at(&memory.made)).run()
	for h, want := range map[abi.Handle][]int64{abi.MPI_COMM_WORLD: {0, 1, 0, 0}, memory.made: {0, 1, 2, 2}, abi.MPI_COMM_NULL: {-1, 0, 0, 0}} {
		f := cmem.Frame{int64(h), 9, 9, 9, 9}
		if code := Dispatch(abi.CallShape, &f, 0); code != abi.MPI_SUCCESS || !slices.Equal(f[1:5], want) {
			t.Errorf("%#x: code %d and %v, want %v", h, code, f[1:5], want)
		}
	}
}

func TestAnUnsupportedExtensionIsNamed(t *testing.T) {
	copy(memory.name[:], "MPIX_Stream_create")
	code := Dispatch(abi.CallUnsupported, &cmem.Frame{at(&memory.name)}, 0)
	if text, _ := errcode.Text(code); code != abi.MPI_ERR_UNSUPPORTED_OPERATION || !strings.Contains(text, "MPIX_Stream_create") {
		t.Errorf("code %d: %s", code, text)
	}
}

func TestDarrayTellsABlockOf19FromTheDefault(t *testing.T) {
	for block, want := range map[int32]int32{abi.MPI_DISTRIBUTE_DFLT_DARG: 15, abi.BlockOf19: 19} {
		n := &memory.numbers
		*n = [8]int32{30, abi.MPI_DISTRIBUTE_BLOCK, block, 2}
		prepare("MPI_Type_create_darray", 2, 0, 1, at(&n[0]), at(&n[1]), at(&n[2]), at(&n[3]), abi.MPI_ORDER_C, int64(abi.MPI_BYTE), at(&memory.made)).run()
		prepare("MPI_Type_size", int64(memory.made), at(&memory.in)).run()
		prepare("MPI_Type_get_contents", int64(memory.made), 8, 0, 1, at(n), 0, at(&memory.made)).run()
		if memory.in != want || n[5] != block {
			t.Errorf("%d: size %d, contents %v", block, memory.in, *n)
		}
	}
}

// BenchmarkRequests is the cost of a request's handle: 64 sends to MPI_PROC_NULL and a wait for all.
func BenchmarkRequests(b *testing.B) {
	send := prepare("MPI_Isend", at(&memory.out), 1, anInt, abi.MPI_PROC_NULL, 0, world, 0)
	wait := prepare("MPI_Waitall", int64(len(memory.requests)), at(&memory.requests), 0)
	for b.Loop() {
		for i := range memory.requests {
			send.frame[6] = at(&memory.requests[i])
			send.run()
		}
		wait.run()
	}
}

// BenchmarkConversion is the cost of a call beyond the crossing: a send to MPI_PROC_NULL.
func BenchmarkConversion(b *testing.B) {
	send := prepare("MPI_Send", at(&memory.out), 1, anInt, abi.MPI_PROC_NULL, 0, world)
	for b.Loop() {
		send.run()
	}
}
