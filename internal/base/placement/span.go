package placement

import "sort"

// SpanOf returns the consecutive world ranks that share a rank's block, as BlockOf gives it.
func (m *Map) SpanOf(rank int) (first, count int, b Block) {
	b = m.BlockOf(m.ProcessOf(rank))
	first, count = m.firstRank[sort.SearchInts(m.firstRank, rank+1)-1], b.Processes*b.RanksPerProcess
	return first + (rank-first)/count*count, count, b
}
