// Package mpit implements the tool interfaces, MPI_T and PERUSE. A function CvarRead is
// MPI_T_cvar_read, by the rules of package bind. Any result may be NULL here, so results are addresses.
package mpit

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/bind"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/diag/peruse"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Word is an argument of one of MPI_T's own types: a handle, a function or a level.
type Word uintptr

var lastWord atomic.Uintptr

// newWord returns a handle that has never been used, for any kind of object.
func newWord() Word { return Word(lastWord.Add(1) + 1<<20) }

// setText stores a string as MPI_T does. The length counts the terminator: it is
// that of the whole string if there is no room at all, and else of what fitted.
func setText(room, length cmem.Address, s string) {
	n := length.As[int32]()
	switch first := room.As[byte](); {
	case n == nil:
	case first == nil || *n <= 0:
		*n = int32(len(s) + 1)
	default:
		*n = int32(cmem.Text{First: first}.Set(s, int(*n)) + 1)
	}
}

// setNoInfo stores a new, empty info object.
func setNoInfo(variable cmem.Address) error {
	if variable == 0 {
		return nil
	}
	h, err := bind.InfoOf(nil)
	variable.Set(h)
	return err
}

var (
	errNotInitialized = fault.New(abi.MPI_T_ERR_NOT_INITIALIZED, "call MPI_T_init_thread first")
	errIndex          = fault.New(abi.MPI_T_ERR_INVALID_INDEX, "the index is out of range")
	errName           = fault.New(abi.MPI_T_ERR_INVALID_NAME, "nothing has that name")
	errHandle         = fault.New(abi.MPI_T_ERR_INVALID_HANDLE, "the handle is null, freed or of another kind")
	errNull           = fault.New(abi.MPI_T_ERR_INVALID, "an address that is needed is NULL")
)

// answer stores a result that a call is useless without.
func answer[T any](variable cmem.Address, value T) error {
	if !variable.Set(value) {
		return errNull
	}
	return nil
}

// state is all the state of MPI_T. Once MPI runs, the engine's lock is taken
// before its own, so the engine's events may use it with no more ado.
type state struct {
	mutex   sync.Mutex
	users   int
	live    bool // MPI has been initialized, and the engine's lock is held
	objects map[Word]any

	looksIntoEngine atomic.Bool // through a handle, now or earlier

	variables []performanceVariable
	counters  counters
	events    eventQueue
}

var tools = state{objects: map[Word]any{}}

func init() {
	tools.variables = ownVariables()
	self.OnJoin(tools.connect)
	bind.BeforeFinalize = DeliverEvents
}

func (t *state) locked(f func()) {
	run := func(live bool) (ran bool) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		if t.live && !live { // another thread's MPI_Init has come between
			return false
		}
		t.live = live
		f()
		return true
	}
	if !self.HasJoined() && run(false) {
		return
	}
	if t.looksIntoEngine.Load() {
		self.Process.ShareLock()
	}
	self.Process.Exclusively(func() { run(true) })
}

// do runs the body of a call.
func (t *state) do(body func() error) error {
	err := errNotInitialized
	t.locked(func() {
		if t.users > 0 {
			err = body()
		}
	})
	return err
}

// withObject is do for a call on a handle.
func withObject[T any](h Word, body func(*T) error) error {
	return tools.do(func() error {
		if object, ok := tools.objects[h].(*T); ok {
			return body(object)
		}
		return errHandle
	})
}

// withItem is do for a call on an index.
func withItem[T any](list func() []T, i int, body func(*T) error) error {
	return tools.do(func() error {
		if all := list(); uint(i) < uint(len(all)) {
			return body(&all[i])
		}
		return errIndex
	})
}

func countItems[T any](list func() []T, count cmem.Address) error {
	return tools.do(func() error { return answer(count, int32(len(list()))) })
}

func findItem[T any](list func() []T, name, index cmem.Address, named func(item T, name string) bool) error {
	return tools.do(func() error {
		wanted, err := name.ReadString("name")
		if err != nil {
			return errNull
		}
		if i := slices.IndexFunc(list(), func(item T) bool { return named(item, wanted) }); i >= 0 {
			return answer(index, int32(i))
		}
		return errName
	})
}

// issue gives the program a handle for a new object.
func (t *state) issue(object any, variable cmem.Address) (Word, error) {
	h := newWord()
	if !variable.Set(h) {
		return 0, errNull
	}
	t.objects[h] = object
	return h, nil
}

// boundComm returns the communicator that an obj_handle points to.
func boundComm(object cmem.Address) (*bind.Comm, error) {
	if c := bind.Comms.Find(object.Load[abi.Handle]()); c != nil && tools.live {
		return c, nil
	}
	return nil, fault.New(abi.MPI_T_ERR_INVALID, "this needs the address of a communicator")
}

// connect follows MPI_Init, for the handles that came before it.
func (t *state) connect() {
	t.locked(func() {
		t.variables = append(t.variables, transportVariables()...)
		t.listen()
	})
}

// listen asks the engine for the events that handles need now.
func (t *state) listen() {
	if t.live {
		self.Process.CallBack(&t.counters, t.counters.wanted())
		self.Process.CallBack(&t.events, t.events.wanted())
	}
}

func InitThread(required int, provided cmem.Address) error {
	if self.ThreadLevelNames[required] == "" {
		return fault.New(abi.MPI_T_ERR_INVALID, "%d is not a thread level", required)
	}
	if !provided.Set(int32(required)) {
		return errNull
	}
	tools.locked(func() { tools.users++ })
	return nil
}

func Finalize() error {
	tools.events.deliver()
	return tools.do(func() error {
		if tools.users--; tools.users == 0 {
			clear(tools.objects)
			tools.counters.started, tools.events.queue = nil, nil
			tools.events.registered = [engine.EventKinds][]*registration{}
			tools.listen()
		}
		return nil
	})
}

// An enumeration names the numbers from 0. Its handle is its index in enumerations, from 1.
type enumeration struct {
	name  string
	items []string
}

var enumerations = append([]enumeration{eventElements}, settingEnumerations()...)

func enumerationNamed(name string) Word {
	return Word(slices.IndexFunc(enumerations, func(e enumeration) bool { return e.name == name }) + 1)
}

func withEnumeration(h Word, body func(enumeration) error) error {
	return tools.do(func() error {
		if h-1 >= Word(len(enumerations)) {
			return errHandle
		}
		return body(enumerations[h-1])
	})
}

func EnumGetInfo(h Word, count, name, nameLength cmem.Address) error {
	return withEnumeration(h, func(e enumeration) error {
		count.Set(int32(len(e.items)))
		setText(name, nameLength, e.name)
		return nil
	})
}

func EnumGetItem(h Word, i int, value, name, nameLength cmem.Address) error {
	return withEnumeration(h, func(e enumeration) error {
		if uint(i) >= uint(len(e.items)) {
			return errIndex
		}
		value.Set(int32(i))
		setText(name, nameLength, e.items[i])
		return nil
	})
}

// A category holds the indices of variables, events and other categories.
type category struct {
	name, meaning                     string
	controls, variables, events, subs []int
}

func upTo(n int) (indices []int) {
	for i := range n {
		indices = append(indices, i)
	}
	return indices
}

func categories() []category {
	all := []category{
		{name: "navette", meaning: "Everything that Navette shows to tools."},
		{name: "settings", meaning: "The settings, which MPI_Init fixes.", controls: upTo(len(controlVariables()))},
		{name: queuesCategory, meaning: "Receives and messages that wait to be matched."},
		{name: trafficCategory, meaning: "Messages and bytes, by path."},
		{name: transportsCategory, meaning: "Links, and what the transports count."},
		{name: "peruse", meaning: "The steps of point-to-point requests and messages.", events: upTo(len(peruse.Events))},
	}
	all[0].subs = upTo(len(all))[1:]
	for i, v := range tools.variables {
		c := &all[slices.IndexFunc(all, func(c category) bool { return c.name == v.category })]
		c.variables = append(c.variables, i)
	}
	return all
}

// Only variables are ever added.
func CategoryChanged(stamp cmem.Address) error { return countItems(performanceVariables, stamp) }

func CategoryGetNum(count cmem.Address) error { return countItems(categories, count) }

func CategoryGetIndex(name, index cmem.Address) error {
	return findItem(categories, name, index, func(c category, name string) bool { return c.name == name })
}

func CategoryGetInfo(i int, name, nameLength, meaning, meaningLength, controls, variables, subs cmem.Address) error {
	return withItem(categories, i, func(c *category) error {
		setText(name, nameLength, c.name)
		setText(meaning, meaningLength, c.meaning)
		controls.Set(int32(len(c.controls)))
		variables.Set(int32(len(c.variables)))
		subs.Set(int32(len(c.subs)))
		return nil
	})
}

func CategoryGetNumEvents(i int, count cmem.Address) error {
	return withItem(categories, i, func(c *category) error { return answer(count, int32(len(c.events))) })
}

func listMembers(i, room int, indices cmem.Integers, members func(*category) []int) error {
	return withItem(categories, i, func(c *category) error {
		if err := indices.WriteAtMost(room, members(c)); err != nil {
			return fault.New(abi.MPI_T_ERR_INVALID, "%w", err)
		}
		return nil
	})
}

func CategoryGetCvars(i, room int, indices cmem.Integers) error {
	return listMembers(i, room, indices, func(c *category) []int { return c.controls })
}

func CategoryGetPvars(i, room int, indices cmem.Integers) error {
	return listMembers(i, room, indices, func(c *category) []int { return c.variables })
}

func CategoryGetEvents(i, room int, indices cmem.Integers) error {
	return listMembers(i, room, indices, func(c *category) []int { return c.events })
}

func CategoryGetCategories(i, room int, indices cmem.Integers) error {
	return listMembers(i, room, indices, func(c *category) []int { return c.subs })
}
