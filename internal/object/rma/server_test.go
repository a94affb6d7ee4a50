package rma

import (
	"bytes"
	"errors"
	"math"
	"sync"
	"testing"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/comm"
)

const (
	margin  = 64 // bytes on either side of the window
	exposed = 64
)

// A bench is a window on two processes. Rank 0 sends commands that no call would let through.
type bench struct {
	origin *Window
	memory []byte // of rank 1, with its margins
}

func newBench(t testing.TB) *bench {
	m, err := placement.New(9, []placement.Block{{Processes: 2, RanksPerProcess: 1}}, []placement.Host{{Name: "a"}})
	if err != nil {
		t.Fatal(err)
	}
	local, err := job.StartLocal(job.LocalConfig{Map: m})
	if err != nil {
		t.Fatal(err)
	}
	onBoth := func(step func(rank int) error) {
		var ranks sync.WaitGroup
		var errs [2]error
		for rank := range errs {
			ranks.Go(func() { errs[rank] = step(rank) })
		}
		if ranks.Wait(); errors.Join(errs[:]...) != nil {
			t.Fatal(errs)
		}
	}
	var windows [2]*Window
	var memories [2][margin + exposed + margin]byte
	onBoth(func(rank int) (err error) {
		spec := Spec{Flavor: Created, Base: unsafe.Pointer(&memories[rank][margin]), Size: exposed, Unit: 8}
		windows[rank], err = New(comm.World(local.Ranks[rank]), spec)
		return err
	})
	t.Cleanup(func() {
		onBoth(func(rank int) error { return windows[rank].Free() })
		if err := local.Close(); err != nil {
			t.Error(err)
		}
	})
	return &bench{windows[0], memories[1][:]}
}

// send returns the target's verdict on a command, which has an answer of its own or leaves that to a confirmation.
func (b *bench) send(head, data []byte, asked bool) error {
	w := b.origin
	w.mu.Lock()
	t := w.target(1)
	w.mu.Unlock()
	call := w.callTo(t, head)
	if call.Data = datatype.BytesOf(data); !asked {
		if err := w.engine.SendAM(&call, false); err != nil {
			return err
		}
		call = w.callTo(t, (&command{opcode: opConfirm}).append(nil))
	}
	call.Result = datatype.BytesOf(make([]byte, len(b.memory)))
	_, err := w.process().Wait(w.engine.RequestAM(&call))
	return err
}

func isZero(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }

func ones(size int) []byte { return bytes.Repeat([]byte{1}, size) }

// validPut writes the window's last word.
func validPut() command {
	return command{opcode: opPut, accessRight: byPromise, disp: exposed/8 - 1, count: 1, layout: datatype.Int64.Type().AppendPortable(nil, nil)}
}

func strided(t testing.TB, stride int) []byte {
	layout, err := datatype.Vector(2, 1, stride, datatype.Int64.Type())
	if err != nil {
		t.Fatal(err)
	}
	return layout.AppendPortable(nil, nil)
}

type badCommand struct {
	change func(o *command)
	data   int
	want   fault.Class
}

func badCommands(t testing.TB) map[string]badCommand {
	return map[string]badCommand{
		"put past the end":        {func(o *command) { o.disp++ }, 8, fault.RMARange},
		"put across the end":      {func(o *command) { o.count = 2 }, 16, fault.RMARange},
		"put before the start":    {func(o *command) { o.disp = -1 }, 8, fault.Disp},
		"displacement that wraps": {func(o *command) { o.disp = math.MaxInt/4 + 1 }, 8, fault.RMARange},
		"stride past the end":     {func(o *command) { o.disp, o.layout = 0, strided(t, exposed/8) }, 16, fault.RMARange},
		"stride before the start": {func(o *command) { o.disp, o.layout = 0, strided(t, -1) }, 16, fault.RMARange},
		"get past the end":        {func(o *command) { o.opcode, o.count = opGet, 2 }, 0, fault.RMARange},
		"sum past the end":        {func(o *command) { o.opcode, o.count, o.size = opAccumulate, 2, 8 }, 8, fault.RMARange},
		"more data than place":    {func(*command) {}, 9, fault.Intern},
		"negative count":          {func(o *command) { o.count = -1 }, 8, fault.Intern},
		"piece after the place":   {func(o *command) { o.opcode, o.offset, o.size = opAccumulate, 8, 8 }, 8, fault.Intern},
		"piece before the place":  {func(o *command) { o.opcode, o.offset, o.size = opAccumulate, -8, 8 }, 8, fault.Intern},
		"half an element":         {func(o *command) { o.opcode, o.size = opAccumulate, 4 }, 4, fault.Intern},
		"missing operand":         {func(o *command) { o.opcode, o.operator, o.size = opAccumulate, compareAndSwap, 8 }, 8, fault.Intern},
		"unknown operator":        {func(o *command) { o.opcode, o.operator, o.size = opAccumulate, operators, 8 }, 8, fault.Intern},
		"unknown opcode":          {func(o *command) { o.opcode = opcodes }, 8, fault.Intern},
		"no epoch":                {func(o *command) { o.accessRight = 0 }, 8, fault.RMASync},
		"no fence":                {func(o *command) { o.accessRight = byFence }, 8, fault.RMASync},
		"no post":                 {func(o *command) { o.accessRight = byPost }, 8, fault.RMASync},
		"no lock":                 {func(o *command) { o.accessRight = byLock }, 8, fault.RMASync},
		"unlock without a lock":   {func(o *command) { o.opcode = opUnlock }, 0, fault.RMASync},
	}
}

func TestTargetRefusesABadCommandAndTouchesNothing(t *testing.T) {
	b := newBench(t)
	for name, bad := range badCommands(t) {
		o := validPut()
		bad.change(&o)
		for _, asked := range []bool{true, false} {
			if err := b.send(o.append(nil), ones(bad.data), asked); !errors.Is(err, bad.want) {
				t.Errorf("%s, asked %t: got %v, want %v", name, asked, err, bad.want)
			}
		}
		if !isZero(b.memory) {
			t.Fatalf("%s left %x", name, b.memory)
		}
	}
	o := validPut()
	if err := b.send(o.append(nil), ones(8), true); err != nil || !bytes.Equal(b.memory[margin+exposed-8:][:8], ones(8)) {
		t.Errorf("a valid command after them gave %v, and left %x", err, b.memory)
	}
}

func FuzzCommandsStayInsideTheWindow(f *testing.F) {
	valid := validPut()
	f.Add(valid.append(nil), ones(8))
	for _, bad := range badCommands(f) {
		o := validPut()
		bad.change(&o)
		f.Add(o.append(nil), ones(bad.data))
	}
	b := newBench(f)
	f.Fuzz(func(t *testing.T, head, data []byte) {
		if len(head) > 0 && (opcode(head[0]) == opLock || opcode(head[0]) == opQueue) {
			return // the second request would rightly wait for ever
		}
		clear(b.memory)
		err := b.send(head, data, false)
		if !isZero(b.memory[:margin]) || !isZero(b.memory[margin+exposed:]) || err != nil && !isZero(b.memory) {
			t.Fatalf("the command gave %v, and left %x", err, b.memory)
		}
	})
}

func FuzzDescription(f *testing.F) {
	f.Add((&description{bounds{64, 8}, []byte("key")}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		var d, again description
		if d.parse(data) != nil {
			return
		}
		if err := again.parse(d.encode()); err != nil || d.size < 0 || d.unit <= 0 || again.bounds != d.bounds || !bytes.Equal(again.key, d.key) {
			t.Errorf("%+v came back as %+v, %v", d, again, err)
		}
	})
}
