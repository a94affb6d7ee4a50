package datatype

// A Stretch is so many wire bytes of basic elements of one kind.
type Stretch struct {
	Kind  Kind
	Bytes int
}

// Signature returns the basic elements of one instance of t, in order. If they
// make more than limit stretches, it returns the first ones and false.
func (t *Type) Signature(limit int) (stretches []Stretch, whole bool) {
	whole = t.appendSignature(&stretches, 1, limit)
	return stretches, whole
}

func (t *Type) appendSignature(list *[]Stretch, count, limit int) bool {
	last := len(*list) - 1
	switch {
	case t.size == 0 || count == 0:
	case t.kind == none:
		for range count * t.shape.count {
			for _, b := range t.shape.blocks {
				if !b.of.appendSignature(list, b.length, limit) {
					return false
				}
			}
		}
	case last >= 0 && (*list)[last].Kind == t.kind:
		(*list)[last].Bytes += count * t.size
	case len(*list) == limit:
		return false
	default:
		*list = append(*list, Stretch{t.kind, count * t.size})
	}
	return true
}
