package datatype

// measure is an amount of data in two units.
type measure struct{ given, wanted int }

// ElementsIn returns how many basic elements are in the first size wire bytes of
// an array of t, as MPI_Get_elements does, or false if they end inside one.
func (t *Type) ElementsIn(size int) (int, bool) {
	return t.translate(size, func(t *Type) measure { return measure{t.size, t.elements} })
}

// SizeOfElements returns the wire bytes of the first count basic elements of an
// array of t, for MPI_Status_set_elements.
func (t *Type) SizeOfElements(count int) int {
	size, _ := t.translate(count, func(t *Type) measure { return measure{t.elements, t.size} })
	return size
}

// translate converts an amount of data from one unit to the other.
func (t *Type) translate(amount int, measureOf func(*Type) measure) (int, bool) {
	whole := measureOf(t)
	if whole.given == 0 {
		return 0, amount == 0
	}
	if t.isBasic() {
		return amount / whole.given * whole.wanted, amount%whole.given == 0
	}
	round := measure{whole.given / t.shape.count, whole.wanted / t.shape.count}
	result, rest := amount/round.given*round.wanted, amount%round.given
	for _, b := range t.shape.blocks {
		one := measureOf(b.of)
		if rest < b.length*one.given {
			more, exact := b.of.translate(rest, measureOf)
			return result + more, exact
		}
		result, rest = result+b.length*one.wanted, rest-b.length*one.given
	}
	panic("datatype: a type is larger than its blocks")
}
