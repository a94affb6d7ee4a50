package coll

import (
	"fmt"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

func TestElementwiseCountsAsItsOperator(t *testing.T) {
	s, sum := setup{blocks: oneHost(2)}, mpi.Elementwise[[2]int](mpi.Sum[int])
	someRankSays(t, s, mpi.ErrNotSame, `Sum.*Max|Max.*Sum`, func(c *mpi.Comm) error {
		return errorOf(c.AllreduceOne([2]int{3, 4}, []mpi.Op[[2]int]{sum, mpi.Elementwise[[2]int](mpi.Max[int])}[c.Rank()]))
	})
	s.run(t, func(c *mpi.Comm) error {
		got, err := c.AllreduceOne([2]int{3, 4}, []mpi.Op[[2]int]{sum, mpi.Sum[[2]int]}[c.Rank()])
		if err == nil && got != [2]int{6, 8} {
			return fmt.Errorf("the sum is %v", got)
		}
		return err
	})
}
