package codec

import (
	"bytes"
	"container/list"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/big"
	"net/netip"
	"net/url"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/navette-mpi/navette/internal/base/fault"
)

func convert[To, From any](value From) (To, error) {
	message, err := Append(nil, value)
	if err != nil {
		return *new(To), err
	}
	return Decode[To](message)
}

func travelled[T any](t *testing.T, value T) T {
	t.Helper()
	got, err := convert[T](value)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func arrivesEqual[T any](t *testing.T, value T) T {
	t.Helper()
	got := travelled(t, value)
	if !reflect.DeepEqual(got, value) {
		t.Errorf("sent %#v, received %#v", value, got)
	}
	return got
}

func refused[To, From any](t *testing.T, value From, words ...string) {
	t.Helper()
	got, err := convert[To](value)
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %#v and the error %v; want one with %q", got, err, word)
		}
	}
}

type (
	shape  interface{ area() float64 }
	square struct{ side float64 }
	circle struct{ Radius float64 }
)

func (s square) area() float64  { return s.side * s.side }
func (c *circle) area() float64 { return 3 * c.Radius * c.Radius }

func TestValuesArriveEqual(t *testing.T) {
	arrivesEqual(t, struct {
		ID    int
		score float64
	}{1, 9.5})
	arrivesEqual(t, struct{ Seed, None *int }{Seed: new(0)})
	arrivesEqual(t, new(new((*string)(nil))))
	arrivesEqual(t, [][]int{nil, {}, {0}})
	arrivesEqual(t, []map[string]bool{nil, {}, {"": false}})
	arrivesEqual(t, []*square{nil, {}})
	arrivesEqual(t, map[struct{}][]struct{}{{}: make([]struct{}, math.MaxInt32)})
	arrivesEqual(t, []any{nil, (*int)(nil), 1, int8(-1), uint16(2), "\xff", 2i, []any{map[string]any{"a": []float64{}}}, struct{ x [2]bool }{}, time.Second})
	arrivesEqual(t, map[any]any{1: 2, square{1}: nil, [1]string{"k"}: &circle{2}})
	arrivesEqual(t, struct{ f func() }{})
	if got := arrivesEqual(t, []shape{square{2}, &circle{1}, nil}); got[0].area()+got[1].area() != 7 {
		t.Errorf("the methods of %v are wrong", got)
	}
	for _, bits := range []uint64{1 << 63, 0x7ff0000000000123} {
		if got := math.Float64bits(travelled(t, math.Float64frombits(bits))); got != bits {
			t.Errorf("%#x arrives as %#x", bits, got)
		}
	}
}

func TestTheFormIsTheSameOnEveryMachine(t *testing.T) {
	type record struct {
		A int
		b []uint16
		C complex64
		D bool
	}
	got, err := Append(nil, record{-2, []uint16{0x102}, 1, true})
	// The eight bytes before the name are a digest of the type, and so of this package's import path.
	want := "\xc7\x01g\x9a9P\x8e3rE\x0ccodec.record\x00" + "\xfe\xff\xff\xff\xff\xff\xff\xff" + "\x01\x01" + "\x00\x00\x80\x3f\x00\x00\x00\x00" + "\x01" + "\x02\x01"
	if string(got) != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

type link struct {
	next, previous *link
	n              int
}

func TestCyclesAndSharingSurvive(t *testing.T) {
	first := &link{}
	first.next = &link{previous: first}
	if got := arrivesEqual(t, first); got.next.previous != got {
		t.Error("the cycle is broken")
	}
	m, s := map[string]any{}, make([]any, 1)
	m["self"], s[0] = m, s
	got := travelled(t, m)
	if got["self"].(map[string]any)["new"] = 1; got["new"] != 1 {
		t.Error("the map does not hold itself")
	}
	if got := travelled(t, s); &got[0].([]any)[0] != &got[0] {
		t.Error("the slice does not hold itself")
	}
	queue := list.New()
	queue.PushBack("a")
	queue.PushBack("b")
	if got := travelled(t, queue); got.Remove(got.Front()) != "a" || got.Front().Value != "b" || got.Front().Next() != nil {
		t.Error("the list is broken")
	}
}

func TestPointersIntoSlicesAndStructsStayThere(t *testing.T) {
	type mesh struct {
		Chosen     *int
		Cells      []link
		Rows       [][]float64
		Row        *[2]float64
		Data, Tail []float64
	}
	data := []float64{0, 1, 2, 3, 4, 5}
	m := mesh{Cells: make([]link, 3), Rows: [][]float64{data[:2], data[2:4]}, Row: (*[2]float64)(data[1:]), Data: data[:5], Tail: data[4:]}
	m.Cells[0].next, m.Chosen = &m.Cells[2], &m.Cells[1].n
	got := arrivesEqual(t, m)
	if got.Cells[0].next != &got.Cells[2] || got.Chosen != &got.Cells[1].n ||
		&got.Rows[1][0] != &got.Data[2] || &got.Row[0] != &got.Data[1] || &got.Tail[0] != &got.Data[4] {
		t.Error("memory that was shared is not")
	}
	if cap(got.Rows[0]) != 2 {
		t.Error("an append to one row would overwrite the next")
	}
}

func TestOverlappingSlicesTravelOnce(t *testing.T) {
	text, suffixes := make([]byte, 10_000), [][]byte{}
	for i := range text {
		suffixes = append(suffixes, text[i:])
	}
	if message, err := Append(nil, suffixes); err != nil || len(message) > 10*len(text) {
		t.Errorf("%d bytes, %v", len(message), err)
	}
}

func TestDepth(t *testing.T) {
	var head *link
	for n := range 2 * maxDepth {
		head = &link{next: head, n: n}
	}
	length := 0
	for l := travelled(t, head); l != nil; l = l.next {
		length++
	}
	if length != 2*maxDepth {
		t.Errorf("the list has %d links", length)
	}
	var nest any = 0
	for range maxDepth - 1 {
		nest = [1]any{nest}
	}
	travelled(t, nest)
	refused[any, any](t, [1]any{nest}, "nest more than")
}

func TestAnotherTypeIsRefused(t *testing.T) {
	type question struct{ ID int }
	type answer struct{ ID int }
	refused[answer](t, question{1}, "codec.question", "codec.answer")
	refused[struct{ ID, Value int }](t, struct{ ID, Size int }{7, 100}, "Size int", "Value int")
	refused[int64](t, 1, "a int was sent", "int64")
	refused[[]answer](t, []question{}, "[]codec.question", "[]codec.answer")
	refused[answer, any](t, question{1}, "codec.question", "codec.answer")
	refused[shape](t, 1, "int", "codec.shape")
	refused[answer](t, (*answer)(nil), "nil *codec.answer")
	{
		outer := question{1}
		type question struct{ Number int }
		refused[question](t, outer, "another type called codec.question")
	}
	if _, err := Decode[int](binary.LittleEndian.AppendUint64(nil, 1)); err == nil || !strings.Contains(err.Error(), "whole value") {
		t.Errorf("plain data gives %v", err)
	}
}

func TestOnePointerOrInterfaceMayDiffer(t *testing.T) {
	a, errA := convert[square](&square{1})
	b, errB := convert[*square](square{2})
	c, errC := convert[shape](square{3})
	d, errD := convert[square, any](square{4})
	e, errE := convert[any, error](nil)
	if err := errors.Join(errA, errB, errC, errD, errE); err != nil || a.side != 1 || b.side != 2 || c != (square{3}) || d.side != 4 || e != nil {
		t.Error(a, b, c, d, e, err)
	}
}

func TestWhatBelongsToAProcessIsRefused(t *testing.T) {
	type worker struct {
		done chan int
		Logs []io.Writer
		hook func()
	}
	refused[worker](t, worker{done: make(chan int)}, "field done of codec.worker", "chan int", `mpi:"-"`)
	refused[worker](t, worker{Logs: []io.Writer{os.Stderr}}, "field Logs", "os.File")
	refused[worker](t, worker{hook: func() {}}, "field hook")
	refused[any, any](t, reflect.TypeFor[int](), "cannot be sent")
	timer := time.AfterFunc(time.Hour, func() {})
	defer timer.Stop()
	refused[*time.Timer](t, timer, "time.Timer")
}

func TestLocksAndTaggedFieldsArriveZero(t *testing.T) {
	type guarded struct {
		mu    sync.Mutex
		n     int
		cache chan int `mpi:"-"`
	}
	sent := &guarded{n: 1, cache: make(chan int)}
	sent.mu.Lock()
	defer sent.mu.Unlock()
	if got := travelled(t, sent); !got.mu.TryLock() || got.n != 1 || got.cache != nil {
		t.Errorf("got %+v", got)
	}
}

func TestTimesKeepInstantAndZone(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	for _, same := range []time.Time{{}, now.Round(0), now.UTC(), time.Date(-5000, 1, 1, 0, 0, 0, 1, time.UTC)} {
		if got := travelled(t, same); got != same {
			t.Errorf("%v arrives as %v", same, got)
		}
	}
	type stamp time.Time
	if got := travelled(t, stamp(now)); time.Time(got) != now.Round(0) {
		t.Errorf("%v arrives as %v, which has another process's monotonic clock", now, time.Time(got))
	}
	winter := time.Date(2030, 1, 1, 12, 0, 0, 0, paris)
	if got := arrivesEqual(t, winter).AddDate(0, 6, 0); got.String() != "2030-07-01 12:00:00 +0200 CEST" {
		t.Errorf("half a year later it is %v", got)
	}
	arrivesEqual(t, now.In(time.FixedZone("odd", 61)).Round(0))
}

// A counter marshals itself, although it embeds a type that does.
type counter struct {
	*big.Int
	wake chan int
}

func (c counter) GobEncode() ([]byte, error) {
	if c.Int == nil {
		return nil, errors.New("not started")
	}
	return c.Bytes(), nil
}

func (c *counter) GobDecode(data []byte) error {
	c.Int, c.wake = new(big.Int).SetBytes(data), make(chan int)
	return nil
}

func TestTypesMarshalThemselves(t *testing.T) {
	huge := new(big.Int).Lsh(big.NewInt(-3), 200)
	arrivesEqual(t, map[string]big.Int{"huge": *huge})
	arrivesEqual(t, []any{huge, big.NewRat(1, 3), netip.MustParseAddr("fe80::1%lo"), &url.URL{Scheme: "file", Path: "/a"}})
	if got := travelled(t, counter{big.NewInt(7), make(chan int)}); got.Int64() != 7 || got.wake == nil {
		t.Errorf("got %+v", got)
	}
	refused[counter](t, counter{}, "not started")
}

func TestEmbeddedMethodsHideNoField(t *testing.T) {
	type event struct {
		time.Time
		Name string
	}
	type amount struct {
		*big.Int
		Unit string
	}
	arrivesEqual(t, event{time.Unix(1, 2).UTC(), "start"})
	arrivesEqual(t, []amount{{big.NewInt(5), "m"}, {nil, "s"}})
}

var errDiverged = errors.New("diverged")

type stepError struct {
	step  int
	cause error
	owner any
}

func (e *stepError) Error() string { return fmt.Sprintf("step %d: %v", e.step, e.cause) }
func (e *stepError) Unwrap() error { return e.cause }

func TestErrorsStayUseful(t *testing.T) {
	_, missing := os.Open("no such file")
	type result struct{ err error }
	cyclic := &stepError{cause: errDiverged}
	cyclic.owner = result{cyclic}
	wrapped := fmt.Errorf("solving: %w", errDiverged)
	for _, c := range []struct{ sent, target error }{
		{errDiverged, errDiverged},
		{wrapped, errDiverged},
		{fmt.Errorf("twice: %w", wrapped), wrapped},
		{errors.Join(io.EOF, wrapped), errDiverged},
		{fmt.Errorf("%w and %w", io.EOF, context.DeadlineExceeded), context.DeadlineExceeded},
		{missing, fs.ErrNotExist},
		{fault.New(fault.Truncate, "too long"), fault.Truncate},
		{&stepError{3, wrapped, nil}, errDiverged},
		{&stepError{3, wrapped, make(chan int)}, errDiverged},
		{cyclic, errDiverged},
	} {
		got := travelled(t, travelled(t, result{c.sent})).err // and passed on
		if got.Error() != c.sent.Error() || !errors.Is(got, c.target) || errors.Is(got, errors.New("other")) || errors.Is(got, io.ErrClosedPipe) {
			t.Errorf("%v arrives as %#v, which should match %v alone", c.sent, got, c.target)
		}
	}
	if got := travelled(t, []error{nil, io.EOF}); got[0] != nil || got[1] != io.EOF { //nolint:errorlint // the very one
		t.Errorf("got %#v", got)
	}
	if got := errors.Unwrap(travelled(t, wrapped)); !errors.Is(got, errDiverged) {
		t.Errorf("it wraps %v", got)
	}
	if got, ok := errors.AsType[*stepError](travelled(t, fmt.Errorf("w: %w", &stepError{step: 3}))); !ok || got.step != 3 {
		t.Errorf("got %#v", got)
	}
	arrivesEqual(t, result{missing})
	arrivesEqual(t, result{(*stepError)(nil)})
}

func TestATypeThatTheReceiverLacks(t *testing.T) {
	lacking := func(value any, name string) []byte {
		message, err := Append(nil, value)
		if err != nil {
			t.Fatal(err)
		}
		return bytes.ReplaceAll(message, []byte(name), []byte(strings.ToUpper(name)))
	}
	if _, err := Decode[any](lacking(square{}, "square")); err == nil || !strings.Contains(err.Error(), "lacks the type codec.SQUARE") {
		t.Errorf("a value gives %v", err)
	}
	got, err := Decode[error](lacking(&stepError{3, io.EOF, nil}, "stepError"))
	if err != nil || got.Error() != "step 3: EOF" || !errors.Is(got, io.EOF) {
		t.Errorf("an error gives %v, %v", got, err)
	}
}
