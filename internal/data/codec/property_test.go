package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
	"unsafe"
)

// A node can refer to any part of any other.
type node struct {
	count  int
	Small  int8
	flag   bool
	text   string
	grid   [2][2]int
	Next   *node
	number *int
	pair   *[2]int
	row    []int
	kin    []node
	table  map[string]*node
	held   any
}

func randomGraph(r *rand.Rand) *node {
	nodes, numbers := make([]node, 1+r.IntN(30)), make([]int, 2+r.IntN(10))
	some := func() *node { return &nodes[r.IntN(len(nodes))] }
	span := func(n int) (int, int) { i := r.IntN(n + 1); return i, i + r.IntN(n-i+1) }
	for i := range nodes {
		n := &nodes[i]
		n.count, n.Small, n.flag, n.text = int(r.Int32()), int8(r.Int()), r.IntN(2) == 0, "some text"[r.IntN(10):]
		for range r.IntN(4) {
			switch from, to := span(len(numbers)); r.IntN(10) {
			case 0:
				n.Next = some()
			case 1:
				n.number = []*int{&some().count, &some().grid[1][0], &numbers[r.IntN(len(numbers))]}[r.IntN(3)]
			case 2:
				n.pair = []*[2]int{&some().grid[r.IntN(2)], (*[2]int)(numbers)}[r.IntN(2)]
			case 3:
				n.row = numbers[from:to]
			case 4:
				n.row = some().grid[0][r.IntN(3):]
			case 5:
				from, to = span(len(nodes))
				n.kin = nodes[from:to]
			case 6:
				n.table = map[string]*node{"a": some(), "b": some(), "none": nil}
			case 7:
				n.table = some().table
			default:
				n.held = []any{some(), *some(), numbers[from:to], &some().held, r.Float64()}[r.IntN(5)]
			}
		}
	}
	return some()
}

// count adds to every int that can be reached and set, once for each way to it. So
// two equal values stay equal only if they share memory alike.
func count(v reflect.Value, depth int) {
	if v.CanAddr() {
		v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	}
	switch v.Kind() {
	case reflect.Int:
		if v.CanSet() {
			v.SetInt(v.Int() + 1)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			count(v.Field(i), depth)
		}
	case reflect.Array, reflect.Slice:
		for i := 0; depth > 0 && i < v.Len(); i++ {
			count(v.Index(i), depth-1)
		}
	case reflect.Pointer, reflect.Interface:
		if depth > 0 {
			count(v.Elem(), depth-1)
		}
	case reflect.Map:
		for _, elem := range v.Seq2() {
			count(elem, depth)
		}
	}
}

func TestRandomGraphsArriveEqualAndShareAlike(t *testing.T) {
	for seed := range uint64(500) {
		sent := randomGraph(rand.New(rand.NewPCG(seed, 0)))
		got := travelled(t, sent)
		if !reflect.DeepEqual(got, sent) {
			t.Fatalf("seed %d: the value has changed", seed)
		}
		count(reflect.ValueOf(sent), 5)
		if count(reflect.ValueOf(got), 5); !reflect.DeepEqual(got, sent) {
			t.Fatalf("seed %d: the value shares memory in another way", seed)
		}
	}
}

var scalars = []any{false, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uintptr(0), float32(0), 0.0, complex64(0), 0i, "", struct{}{}}

func randomType(r *rand.Rand, depth int) reflect.Type {
	scalar := reflect.TypeOf(scalars[r.IntN(len(scalars))])
	if depth == 0 {
		return scalar
	}
	switch inner := randomType(r, r.IntN(depth)); r.IntN(6) {
	case 0:
		return reflect.PointerTo(inner)
	case 1:
		return reflect.SliceOf(inner)
	case 2:
		return reflect.ArrayOf(r.IntN(3), inner)
	case 3:
		return reflect.MapOf(scalar, inner)
	default:
		return reflect.StructOf([]reflect.StructField{
			{Name: "A", Type: scalar}, {Name: "b", PkgPath: "p", Type: inner}, {Name: "C", Type: randomType(r, depth-1)},
		})
	}
}

func fill(r *rand.Rand, v reflect.Value) {
	v = planOf(v.Type()).valueAt(unsafe.Pointer(v.UnsafeAddr()))
	filled := func(t reflect.Type) reflect.Value { v := reflect.New(t).Elem(); fill(r, v); return v }
	switch kind, n := v.Kind(), r.IntN(4); {
	case r.IntN(5) == 0:
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(r.Uint64()))
	case v.CanUint():
		v.SetUint(r.Uint64())
	case v.CanFloat():
		v.SetFloat(r.NormFloat64())
	case v.CanComplex():
		v.SetComplex(complex(r.NormFloat64(), r.NormFloat64()))
	case kind == reflect.String:
		v.SetString(fmt.Sprint(r.Int()))
	case kind == reflect.Pointer:
		v.Set(filled(v.Type().Elem()).Addr())
	case kind == reflect.Map:
		for v.Set(reflect.MakeMap(v.Type())); n > 0; n-- {
			v.SetMapIndex(filled(v.Type().Key()), filled(v.Type().Elem()))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(r, v.Field(i))
		}
	default:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for i := range v.Len() {
			fill(r, v.Index(i))
		}
	}
}

func TestValuesOfRandomTypesArriveEqualAndOnlyWhole(t *testing.T) {
	typeOf := map[uint64]reflect.Type{}
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := planOf(randomType(r, 4))
		sent, got := p.allocate(1), p.allocate(1)
		fill(r, p.valueAt(sent))
		message, err := appendMessage(nil, p, sent, false)
		if err == nil {
			err = decodeMessage(message, p, got, false)
		}
		if err != nil || !reflect.DeepEqual(p.valueAt(got).Interface(), p.valueAt(sent).Interface()) {
			t.Fatalf("seed %d: %#v arrives as %#v, %v", seed, p.valueAt(sent), p.valueAt(got), err)
		}
		if decodeMessage(message[:r.IntN(len(message))], p, p.allocate(1), false) == nil || decodeMessage(append(message, 0), p, p.allocate(1), false) == nil {
			t.Fatalf("seed %d: a message of another length is accepted", seed)
		}
		if other, seen := typeOf[p.fingerprint()]; seen && other != p.t {
			t.Fatalf("%v and %v have one fingerprint", other, p.t)
		}
		typeOf[p.fingerprint()] = p.t
	}
}

func samples(t testing.TB) (messages [][]byte) {
	values := []any{
		map[any]time.Time{1: time.Unix(1, 2).In(time.FixedZone("z", 60)), square{1}: {}},
		[]error{errors.Join(io.EOF, &stepError{1, errDiverged, big.NewInt(5)})},
		[]shape{&circle{1}, square{2}},
	}
	for seed := range uint64(8) {
		values = append(values, randomGraph(rand.New(rand.NewPCG(seed, 0))))
	}
	for _, value := range values {
		message, err := Append(nil, &node{held: value})
		if err != nil {
			t.Fatal(err)
		}
		messages = append(messages, message)
	}
	return messages
}

// survives checks that whatever is accepted is a sound value, which can be sent again.
func survives(t *testing.T, message []byte) {
	if got, err := Decode[*node](message); err == nil {
		travelled(t, got)
	}
}

func TestDamagedMessagesDoNoHarm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, message := range samples(t) {
		for range 1000 {
			damaged := bytes.Clone(message)
			damaged[r.IntN(len(damaged))] = byte(r.IntN(256) >> r.IntN(8))
			survives(t, damaged)
		}
	}
}

func TestALengthCannotAskForMoreThanTheMessageHolds(t *testing.T) {
	message, _ := Append(nil, []string{})
	if _, err := Decode[[]string](append(message[:len(message)-1], 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f)); err == nil {
		t.Error("it is accepted")
	}
}

func FuzzDecode(f *testing.F) {
	for _, message := range samples(f) {
		f.Add(message)
	}
	f.Fuzz(survives)
}
