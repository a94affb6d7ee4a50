package agent

import (
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// A cardTree is a binary tree of agents that run no process.
type cardTree struct {
	agents   []*Agent
	messages atomic.Int64 // on all links between agents

	mu      sync.Mutex
	overdue []int // as the launcher hears
}

func newCardTree(t *testing.T, hosts, each int) *cardTree {
	byNode := placement.Block{Processes: hosts * each, RanksPerProcess: 1, Each: 1}
	for host := range hosts {
		byNode.Lap = append(byNode.Lap, host)
	}
	world, err := placement.New(1, []placement.Block{byNode}, make([]placement.Host, hosts))
	if err != nil {
		t.Fatal(err)
	}
	tree := &cardTree{}
	for host := range hosts {
		a := newAgent(nil, tree.toLauncher)
		a.setup.Self.Host, a.world, a.processes = host, world, make([]*process, each)
		tree.agents = append(tree.agents, a)
		t.Cleanup(a.loop.Stop)
		if host > 0 {
			tree.join(t, tree.agents[(host-1)/2], a)
		}
	}
	return tree
}

func (tree *cardTree) toLauncher(m control.Message) {
	tree.mu.Lock()
	defer tree.mu.Unlock()
	if m, is := m.(control.Overdue); is {
		tree.overdue = append(tree.overdue, m.Process)
	}
}

func (tree *cardTree) join(t *testing.T, parent, child *Agent) {
	open := func(conn net.Conn, a *Agent, handle func(control.Message, *link)) *link {
		l := newLink(conn, conn)
		t.Cleanup(l.close)
		go func() {
			_ = l.receive(func(m control.Message) {
				tree.messages.Add(1)
				a.post(func() { handle(m, l) })
			})
		}()
		return l
	}
	upper, lower := net.Pipe()
	open(upper, parent, parent.fromBelow)
	child.up = open(lower, child, func(m control.Message, _ *link) { child.fromParent(m) }).send
}

func cardOf(process int) control.Put {
	return control.Put{Key: control.Key{Kind: control.Card, Index: process}, Value: fmt.Append(nil, process)}
}

func (tree *cardTree) publish(process int) {
	a := tree.agents[process%len(tree.agents)]
	a.post(func() { a.publish(cardOf(process)) })
}

func (tree *cardTree) ask(host, process int, answer func(control.Put)) {
	a := tree.agents[host]
	a.post(func() { a.get(cardOf(process).Key, answer) })
}

func TestCardsCrossEachLinkOnceForAWholeHost(t *testing.T) {
	const hosts, each = 15, 32
	for _, askFirst := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			tree := newCardTree(t, hosts, each)
			var right atomic.Int64
			steps := []func(process int){tree.publish, func(process int) {
				for host := range hosts {
					tree.ask(host, process, func(card control.Put) {
						if slices.Equal(card.Value, cardOf(process).Value) {
							right.Add(1)
						}
					})
				}
			}}
			if askFirst {
				slices.Reverse(steps)
			}
			for _, step := range steps {
				for process := range hosts * each {
					step(process)
				}
				synctest.Wait()
			}
			time.Sleep(time.Second)
			// A Follow and a batch for each host on each link.
			if got, want := tree.messages.Load(), int64(2*hosts*(hosts-1)); got > want || right.Load() != hosts*hosts*each {
				t.Errorf("asking first %v: %d messages, want at most %d; %d right answers", askFirst, got, want, right.Load())
			}
		})
	}
}

func TestAProcessThatIsLateHoldsUpOnlyItsOwnCard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree, answers := newCardTree(t, 7, 2), make(chan control.Put, 3)
		const prompt, late = 3, 10 // of one host
		tree.publish(prompt)
		for _, asking := range [][2]int{{6, prompt}, {6, late}, {3, late}} {
			tree.ask(asking[0], asking[1], func(card control.Put) { answers <- card })
		}
		time.Sleep(time.Second)
		synctest.Wait()
		if len(answers) != 1 || (<-answers).Key.Index != prompt || !slices.Equal(tree.overdue, []int{late}) {
			t.Fatalf("the launcher has heard of %v", tree.overdue)
		}
		tree.agents[0].Deliver(control.Cards{Host: 3, Values: []control.Put{{Key: cardOf(late).Key, Error: "gone"}}})
		if a, b := <-answers, <-answers; a.Error != "gone" || b.Error != "gone" {
			t.Errorf("got %+v and %+v", a, b)
		}
	})
}
