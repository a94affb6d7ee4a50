package bind

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/diag/peruse"
	"github.com/navette-mpi/navette/internal/engine"
)

// This file has what all of MPI_T shares, and its categories. Any result may be
// NULL there, so results are addresses.

// A toolWord is an argument of one of MPI_T's own types: a handle, a function or a level.
type toolWord uintptr

var toolWords atomic.Uintptr

// newToolWord returns a handle that has never been used, for any kind of object.
func newToolWord() toolWord { return toolWord(toolWords.Add(1) + 1<<20) }

// setText stores a string as MPI_T does. The length counts the terminator: it is
// that of the whole string if there is no room at all, and else of what fitted.
func setText(room, length address, s string) {
	n := length.as[int32]()
	switch first := room.as[byte](); {
	case n == nil:
	case first == nil || *n <= 0:
		*n = int32(len(s) + 1)
	default:
		*n = int32(text{first: first}.set(s, int(*n)) + 1)
	}
}

// setNoInfo stores a new, empty info object.
func setNoInfo(variable address) error {
	if variable == 0 {
		return nil
	}
	h, err := infoOf(nil)
	variable.set(h)
	return err
}

var (
	errToolsClosed = fault.New(MPI_T_ERR_NOT_INITIALIZED, "call MPI_T_init_thread first")
	errToolIndex   = fault.New(MPI_T_ERR_INVALID_INDEX, "the index is out of range")
	errToolName    = fault.New(MPI_T_ERR_INVALID_NAME, "nothing has that name")
	errToolHandle  = fault.New(MPI_T_ERR_INVALID_HANDLE, "the handle is null, freed or of another kind")
	errToolNull    = fault.New(MPI_T_ERR_INVALID, "an address that is needed is NULL")
)

// answer stores a result that a call is useless without.
func answer[T any](variable address, value T) error {
	if !variable.set(value) {
		return errToolNull
	}
	return nil
}

// toolState is all the state of MPI_T. Once MPI runs, the engine's lock is taken
// before its own, so the engine's events may use it with no more ado.
type toolState struct {
	mutex   sync.Mutex
	users   int
	live    bool // MPI has been initialized, and the engine's lock is held
	objects map[toolWord]any

	variables []performanceVariable
	tally     tally
	events    toolEvents
}

var tools = toolState{objects: map[toolWord]any{}}

func init() {
	tools.variables = ownVariables()
	onJoin(tools.connect)
	beforeFinalize = DeliverEvents
}

func (t *toolState) locked(f func()) {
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
	if !hasJoined() && run(false) {
		return
	}
	process.Exclusively(func() { run(true) })
}

// do runs the body of a call.
func (t *toolState) do(body func() error) error {
	err := errToolsClosed
	t.locked(func() {
		if t.users > 0 {
			err = body()
		}
	})
	return err
}

// withObject is do for a call on a handle.
func withObject[T any](h toolWord, body func(*T) error) error {
	return tools.do(func() error {
		if object, ok := tools.objects[h].(*T); ok {
			return body(object)
		}
		return errToolHandle
	})
}

// withItem is do for a call on an index.
func withItem[T any](list func() []T, i int, body func(*T) error) error {
	return tools.do(func() error {
		if all := list(); uint(i) < uint(len(all)) {
			return body(&all[i])
		}
		return errToolIndex
	})
}

func countItems[T any](list func() []T, count address) error {
	return tools.do(func() error { return answer(count, int32(len(list()))) })
}

func findItem[T any](list func() []T, name, index address, named func(item T, name string) bool) error {
	return tools.do(func() error {
		wanted, err := name.string("name")
		if err != nil {
			return errToolNull
		}
		if i := slices.IndexFunc(list(), func(item T) bool { return named(item, wanted) }); i >= 0 {
			return answer(index, int32(i))
		}
		return errToolName
	})
}

// issue gives the program a handle for a new object.
func (t *toolState) issue(object any, variable address) (toolWord, error) {
	h := newToolWord()
	if !variable.set(h) {
		return 0, errToolNull
	}
	t.objects[h] = object
	return h, nil
}

// boundComm returns the communicator that an obj_handle points to.
func boundComm(object address) (*communicator, error) {
	if c := communicators.find(object.load[handle]()); c != nil && tools.live {
		return c, nil
	}
	return nil, fault.New(MPI_T_ERR_INVALID, "this needs the address of a communicator")
}

// connect follows MPI_Init, for the handles that came before it.
func (t *toolState) connect() {
	t.locked(func() {
		t.variables = append(t.variables, transportVariables()...)
		t.listen()
	})
}

// listen asks the engine for the events that handles need now.
func (t *toolState) listen() {
	if t.live {
		process.CallBack(&t.tally, t.tally.wanted())
		process.CallBack(&t.events, t.events.wanted())
	}
}

func mpiTInitThread(required int, provided address) error {
	if threadLevelNames[required] == "" {
		return fault.New(MPI_T_ERR_INVALID, "%d is not a thread level", required)
	}
	if !provided.set(int32(required)) {
		return errToolNull
	}
	DisableRuns()
	tools.locked(func() { tools.users++ })
	return nil
}

func mpiTFinalize() error {
	tools.events.deliver()
	return tools.do(func() error {
		if tools.users--; tools.users == 0 {
			clear(tools.objects)
			tools.tally.started, tools.events.queue = nil, nil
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

func enumerationNamed(name string) toolWord {
	return toolWord(slices.IndexFunc(enumerations, func(e enumeration) bool { return e.name == name }) + 1)
}

func withEnumeration(h toolWord, body func(enumeration) error) error {
	return tools.do(func() error {
		if h-1 >= toolWord(len(enumerations)) {
			return errToolHandle
		}
		return body(enumerations[h-1])
	})
}

func mpiTEnumGetInfo(h toolWord, count, name, nameLength address) error {
	return withEnumeration(h, func(e enumeration) error {
		count.set(int32(len(e.items)))
		setText(name, nameLength, e.name)
		return nil
	})
}

func mpiTEnumGetItem(h toolWord, i int, value, name, nameLength address) error {
	return withEnumeration(h, func(e enumeration) error {
		if uint(i) >= uint(len(e.items)) {
			return errToolIndex
		}
		value.set(int32(i))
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
func mpiTCategoryChanged(stamp address) error { return countItems(performanceVariables, stamp) }

func mpiTCategoryGetNum(count address) error { return countItems(categories, count) }

func mpiTCategoryGetIndex(name, index address) error {
	return findItem(categories, name, index, func(c category, name string) bool { return c.name == name })
}

func mpiTCategoryGetInfo(i int, name, nameLength, meaning, meaningLength, controls, variables, subs address) error {
	return withItem(categories, i, func(c *category) error {
		setText(name, nameLength, c.name)
		setText(meaning, meaningLength, c.meaning)
		controls.set(int32(len(c.controls)))
		variables.set(int32(len(c.variables)))
		subs.set(int32(len(c.subs)))
		return nil
	})
}

func mpiTCategoryGetNumEvents(i int, count address) error {
	return withItem(categories, i, func(c *category) error { return answer(count, int32(len(c.events))) })
}

func listMembers(i, room int, indices integers, members func(*category) []int) error {
	return withItem(categories, i, func(c *category) error {
		if err := indices.writeAtMost(room, members(c)); err != nil {
			return fault.New(MPI_T_ERR_INVALID, "%w", err)
		}
		return nil
	})
}

func mpiTCategoryGetCvars(i, room int, indices integers) error {
	return listMembers(i, room, indices, func(c *category) []int { return c.controls })
}

func mpiTCategoryGetPvars(i, room int, indices integers) error {
	return listMembers(i, room, indices, func(c *category) []int { return c.variables })
}

func mpiTCategoryGetEvents(i, room int, indices integers) error {
	return listMembers(i, room, indices, func(c *category) []int { return c.events })
}

func mpiTCategoryGetCategories(i, room int, indices integers) error {
	return listMembers(i, room, indices, func(c *category) []int { return c.subs })
}
