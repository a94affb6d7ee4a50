package check

import (
	"math/rand/v2"
	"testing"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

func bufferOf[T any](t *testing.T, elements []T) datatype.Buffer {
	b, err := datatype.Slice(elements)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func contentOf[T any](t *testing.T, count int) Content {
	return ContentOf(bufferOf(t, make([]T, count)))
}

type mixed struct {
	ID   int32
	Mass float64
}

func TestContentIsDescribedByItsElements(t *testing.T) {
	for want, c := range map[string]Content{
		"3 float64":                 contentOf[float64](t, 3),
		"6 float32":                 contentOf[[3]float32](t, 2),
		"2 of {1 int32, 1 float64}": contentOf[mixed](t, 2),
		"5 bytes":                   contentOf[byte](t, 5),
		"0 bytes":                   {},
		"4 bytes":                   {Bytes: 4, Stretches: []datatype.Stretch{{Kind: datatype.Kinds, Bytes: 4}}}, // from a faulty peer
	} {
		if got := c.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSignaturesClashWhereSomeElementDiffers(t *testing.T) {
	random, kinds := rand.New(rand.NewPCG(1, 2)), []datatype.Kind{datatype.Raw, datatype.Int32, datatype.Float32}
	draw := func() (c Content, elements []datatype.Kind) {
		c = Content{Count: 1 + random.IntN(3), Whole: true}
		for range 1 + random.IntN(3) {
			c.Stretches = append(c.Stretches, datatype.Stretch{Kind: kinds[random.IntN(len(kinds))], Bytes: 4 + 4*random.IntN(3)})
		}
		for range c.Count {
			for _, s := range c.Stretches {
				for range s.Bytes / 4 {
					elements, c.Bytes = append(elements, s.Kind), c.Bytes+4
				}
			}
		}
		return c, elements
	}
	for range 2000 {
		a, x := draw()
		b, y := draw()
		want := false
		for i := range min(len(x), len(y)) {
			want = want || x[i] != y[i] && x[i] != datatype.Raw && y[i] != datatype.Raw
		}
		if a.clashes(b) != want {
			t.Fatalf("%v and %v: want %v", x, y, want)
		}
	}
}

func TestAChecksumCoversTheDataAndNotTheGaps(t *testing.T) {
	data := make([]float64, 40_000) // more than one piece
	b := bufferOf(t, data)
	even, err := datatype.Vector(len(data)/2, 1, 2, b.Type)
	if err != nil {
		t.Fatal(err)
	}
	b.Type, b.Count = even, 1
	before := checksum(b)
	if data[1] = 1; checksum(b) != before {
		t.Error("a gap has changed the checksum")
	}
	if data[len(data)-2] = 1; checksum(b) == before {
		t.Error("the last element has not changed the checksum")
	}
}
