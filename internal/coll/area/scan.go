package area

import "github.com/navette-mpi/navette/internal/data/datatype"

// MaxScanBytes leaves room in a stamp for the several steps that each segment of a scan may take.
const MaxScanBytes = MaxBytes / 16

// A Scan groups its operands as the algorithm for messages does, so that both give the same bits.
type Scan struct {
	Exclusive bool
	Chained   bool // strictly from left to right, and not by doubling
}

// Scan combines the Send of the members up to each into its Recv. The caller deals with that of member 0.
func (a *Area) Scan(r *Reduction, how Scan) (err error) {
	stride, sum, lowest := r.perStep(a.stride()), r.Send, 0
	segments := max(1, (r.Send.Count+stride-1)/stride)
	nth := func(i int) span { return span{i * stride, min(r.Send.Count, (i+1)*stride)} }
	if !how.Chained && !a.readsInVain(r.Send.Size()) {
		for i := 0; err == nil && i < segments; i++ {
			err = a.scanWhole(r, nth(i), how.Exclusive)
		}
		return a.end(err)
	}
	if how.Exclusive { // the operands move one member to the right, and are scanned there
		for i := 0; err == nil && i < segments; i++ {
			if err = a.offer(r.Send, nth(i), a.Me+1 < a.Members); err == nil && a.Me > 0 {
				err = a.takeFrom(a.Me-1, r.Recv, nth(i))
			}
		}
		sum, lowest = r.Recv, 1
	}
	if how.Chained {
		// Member i works on segment j in step i+j, so that none is more than a step ahead of another.
		last, result := a.stamp+uint64(a.Members+segments), r.Recv
		if a.Me == lowest {
			result = sum
		}
		a.stamp += uint64(a.Me)
		for i := 0; err == nil && i <= segments && a.Me >= lowest; i++ {
			if err = a.offer(result, nth(i-1), i > 0 && a.Me+1 < a.Members); err == nil && i < segments && a.Me > lowest {
				err = a.addFrom(r, 1, sum, nth(i))
			}
		}
		return a.endAt(last, err)
	}
	for i := 0; err == nil && i < segments; i++ {
		for distance, sum := 1, sum; err == nil && distance < a.Members-lowest; distance *= 2 {
			if err = a.offer(sum, nth(i), a.Me >= lowest && a.Me+distance < a.Members); err == nil && a.Me-distance >= lowest {
				sum, err = r.Recv, a.addFrom(r, distance, sum, nth(i))
			}
		}
	}
	return a.end(err)
}

// scanWhole has each member read the operands of all those before it.
func (a *Area) scanWhole(r *Reduction, elements span, exclusive bool) error {
	err := a.offer(r.Send, elements, a.Me+1 < a.Members)
	if err != nil || a.Me == 0 {
		return err
	}
	f := formula{stride: 1, count: a.Me + 1, prefix: true}
	if exclusive {
		f.count--
	}
	if f.count == 1 {
		return a.takeFrom(0, r.Recv, elements)
	}
	for member := range a.Me {
		if err := a.expect(member, r.Send, 0); err != nil {
			return err
		}
	}
	return a.combine(r, f, elements.of(r.Recv), elements.of(r.Send), 0, nil)
}

func (s span) of(b datatype.Buffer) datatype.Buffer { return b.Sub(s.from, s.len()) }

func (s span) bytesOf(b datatype.Buffer) part {
	return part{s.from * b.Type.Size(), s.len() * b.Type.Size()}
}

// offer takes a step, in which this member posts some elements of b if they have a reader.
func (a *Area) offer(b datatype.Buffer, elements span, read bool) error {
	if !read {
		a.pass()
		return nil
	}
	return a.post(b, elements.bytesOf(b), 0)
}

func (a *Area) takeFrom(member int, b datatype.Buffer, elements span) error {
	if err := a.expect(member, b, 0); err != nil {
		return err
	}
	return a.take(member, b, elements.bytesOf(b))
}

// addFrom stores in Recv what a member to the left has posted, combined with own.
func (a *Area) addFrom(r *Reduction, distance int, own datatype.Buffer, elements span) error {
	if err := a.expect(a.Me-distance, own, 0); err != nil {
		return err
	}
	return a.combine(r, formula{first: a.Me - distance, stride: distance, count: 2}, elements.of(r.Recv), elements.of(own), 0, nil)
}
