package experiment

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/mpi"
)

// A position is where a rank runs: its core T, and then its node along each axis
// of a modelled machine, or its real host H.
type position struct {
	letters     string
	coordinates []int
	lengths     []int // of the part of the machine in use
}

// A modelled node is named for its coordinates, as in x3y0z12.
var coordinateInName = regexp.MustCompile(`([a-z])(\d+)`)

// locate is called by all ranks.
func locate(world *mpi.Comm) (p position, err error) {
	node, err := world.SplitType(mpi.SameHost, 0)
	if err != nil {
		return p, err
	}
	p = position{letters: "T", coordinates: []int{node.Rank()}}
	if modelled(world) {
		where, _ := world.Location(world.Rank()) // in range
		for _, axis := range coordinateInName.FindAllStringSubmatch(where.Host, -1) {
			coordinate, _ := strconv.Atoi(axis[2]) // digits
			p.letters, p.coordinates = p.letters+strings.ToUpper(axis[1]), append(p.coordinates, coordinate)
		}
	} else {
		first, err := node.BcastOne(world.Rank(), 0)
		if err != nil {
			return p, err
		}
		p.letters, p.coordinates = "TH", append(p.coordinates, first)
	}
	for _, coordinate := range p.coordinates {
		p.lengths = append(p.lengths, coordinate+1)
	}
	return p, world.Allreduce(p.lengths, p.lengths, mpi.Max)
}

// mappings returns the study's: the axes forwards and backwards, with the core
// last and first. Those that give the same order as an earlier one are left out.
func (p position) mappings() (distinct []string) {
	forwards, backwards := p.letters[1:], []byte(p.letters[1:])
	slices.Reverse(backwards)
	var orders []string
	for _, mapping := range []string{"T" + forwards, forwards + "T", "T" + string(backwards), string(backwards) + "T"} {
		order := slices.DeleteFunc([]rune(mapping), func(letter rune) bool { return p.lengths[strings.IndexRune(p.letters, letter)] == 1 })
		if !slices.Contains(orders, string(order)) {
			orders, distinct = append(orders, string(order)), append(distinct, mapping)
		}
	}
	return distinct
}

// rankUnder returns a key that sorts positions by a mapping, whose first axis is the fastest.
func (p position) rankUnder(mapping string) (key int) {
	for _, letter := range slices.Backward([]byte(mapping)) {
		axis := strings.IndexByte(p.letters, letter)
		key = key*p.lengths[axis] + p.coordinates[axis]
	}
	return key
}
