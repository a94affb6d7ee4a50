package dynamic

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// An abort on a communicator ends every job that has a rank in it. One process
// of each other job is told, and fails that job.

const (
	// abortPatience bounds the wait for the other jobs' answers, and for the last output of a spawned job.
	abortPatience = 2 * time.Second
	// outputDelay is for the last output of a job whose end cannot be seen from here.
	outputDelay = 100 * time.Millisecond
)

var abortContext = engine.Context(0).Derive(0x61626f7274)

// AbortOthers tells the other jobs of c that its rank aborts. It may be called
// at any time, even inside another call, since it gives up on an engine that is stuck.
func AbortOthers(c *comm.Comm, code int) {
	if !c.SpansJobs() {
		return
	}
	r := c.Engine()
	head := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(r.Endpoint())), uint32(code))
	var asking sync.WaitGroup
	for _, members := range c.OtherJobs() {
		asking.Go(func() {
			for _, e := range members {
				if card := r.Process().CardOf(e); card != nil {
					call := engine.ActiveMessage{Handler: abortContext, To: e.Job().Endpoint(card.First), Head: head, What: "another job to abort"}
					if _, err := r.Process().Wait(r.RequestAM(&call)); err == nil {
						return
					}
				}
			}
		})
	}
	told := make(chan struct{})
	go func() {
		asking.Wait()
		close(told)
	}()
	select {
	case <-told:
	case <-time.After(abortPatience):
	}
}

// HeedAborts calls aborted when a rank of another job aborts p's. It runs under the engine's lock.
func HeedAborts(p *engine.Process, aborted func(by placement.Endpoint, code int)) {
	p.Rank(0).RegisterRare(abortContext, abortService(aborted))
}

type abortService func(by placement.Endpoint, code int)

func (aborted abortService) Handle(v *engine.Incoming) error {
	if len(v.Head) != 8+4 {
		return fault.New(fault.Other, "the notice of an abort is malformed")
	}
	aborted(placement.Endpoint(binary.LittleEndian.Uint64(v.Head)), int(int32(binary.LittleEndian.Uint32(v.Head[8:]))))
	return nil
}

// AwaitOutput lets a job that has aborted print its last lines, which the end of p's job could cut off.
func AwaitOutput(p *engine.Process, job placement.Job) {
	var ended <-chan struct{}
	patience, h := outputDelay, resourcesOf(p)
	h.mu.Lock()
	for _, l := range h.launchers {
		if l.job == job {
			ended, patience = l.running.Done(), abortPatience
		}
	}
	h.mu.Unlock()
	select {
	case <-ended:
	case <-time.After(patience):
	}
}
