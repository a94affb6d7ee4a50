package main

import (
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

const stepsPerLeg = 20

// A piece is a rank's points, between one of each neighbour. The rod's ends stay at 0.
type piece struct {
	first       int
	heat, next  []float64
	left, right int
}

func newPiece(c *mpi.Comm, points int) *piece {
	cut := func(rank int) int { return int(int64(points) * int64(rank) / int64(c.Size())) }
	p := &piece{first: cut(c.Rank()), left: c.Rank() - 1, right: c.Rank() + 1}
	length := cut(c.Rank()+1) - p.first + 2
	p.heat, p.next = make([]float64, length), make([]float64, length)
	for i := range p.inside() {
		p.inside()[i] = float64((p.first + i) % 100)
	}
	if p.left < 0 {
		p.left = mpi.ProcNull
	}
	if p.right == c.Size() {
		p.right = mpi.ProcNull
	}
	return p
}

func (p *piece) inside() []float64 { return p.heat[1 : len(p.heat)-1] }

func (p *piece) hottest() float64 { return slices.Max(p.inside()) }

func (p *piece) step(c *mpi.Comm) error {
	last := len(p.heat) - 1
	if _, err := c.Sendrecv(p.heat[1:2], p.left, 0, p.heat[last:], p.right, 0); err != nil {
		return err
	}
	if _, err := c.Sendrecv(p.heat[last-1:last], p.right, 0, p.heat[:1], p.left, 0); err != nil {
		return err
	}
	for i := 1; i < last; i++ {
		p.next[i] = (p.heat[i-1] + p.heat[i] + p.heat[i+1]) / 3
	}
	p.heat, p.next = p.next, p.heat
	return nil
}
