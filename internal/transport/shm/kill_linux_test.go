package shm

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

const flooderVariable = "NAVETTE_TEST_SHM_FLOODER"

func joinTrio(t *testing.T, index int, factory transporttest.Factory) (*transporttest.Job, *transporttest.Host) {
	layout, err := placement.New(7, []placement.Block{{Processes: 3, RanksPerProcess: 1}}, []placement.Host{{Name: "localhost"}})
	if err != nil {
		t.Fatal(err)
	}
	return transporttest.JoinJob(t, transport.Identity{Self: layout.Process(index), Map: layout, Secret: []byte("secret")}, factory)
}

func floodBody(number int) []byte { return transporttest.Pattern(number, number%5*700) }

// flood sends numbered frames until it is killed, and prints how many have left.
func flood(t *testing.T, index int, to string) {
	job, self := joinTrio(t, index, withDefaults)
	job.AddressOf = func(*transporttest.Host) []byte { return []byte(to) }
	for number := 0; ; number++ {
		self.Send(job.Hosts[0], binary.NativeEndian.AppendUint32(nil, uint32(number)), floodBody(number), false)
		job.Spin("the frame leaves", self.Drained)
		if number%100 == 0 {
			fmt.Println(number + 1)
		}
	}
}

func TestKilledAndStoppedWritersBlockNobody(t *testing.T) {
	if index, to, ok := strings.Cut(os.Getenv(flooderVariable), ":"); ok {
		flood(t, int(index[0]-'0'), to)
	}
	for way, factory := range map[string]transporttest.Factory{"queue": adjusted(withoutRings), "ring": withDefaults} {
		t.Run(way, func(t *testing.T) {
			job, self := joinTrio(t, 0, factory)
			var flooders [3]*exec.Cmd
			var outputs [3]*bufio.Scanner
			for i := 1; i < len(flooders); i++ {
				cmd := exec.Command(os.Args[0], "-test.run=^TestKilledAndStoppedWritersBlockNobody$")
				cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d:%s", flooderVariable, i, self.Transport.Address()))
				output, _ := cmd.StdoutPipe()
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
				flooders[i], outputs[i] = cmd, bufio.NewScanner(output)
			}
			hearFrom := func(i int) {
				inbox := self.From(job.Hosts[i])
				enough := len(inbox.Frames) + 500
				job.Until("frames flow", func() bool { return len(inbox.Frames) > enough })
			}
			for round := range 6 {
				stopped := 1 + round%2
				hearFrom(stopped)
				_ = flooders[stopped].Process.Signal(syscall.SIGSTOP)
				hearFrom(3 - stopped)
				_ = flooders[stopped].Process.Signal(syscall.SIGCONT)
			}
			for i := 1; i < len(flooders); i++ {
				hearFrom(i)
				_ = flooders[i].Process.Kill() // and it is left a zombie
				inbox, left := self.From(job.Hosts[i]), 0
				job.Until("the death is seen", func() bool { return inbox.Cause != nil })
				for outputs[i].Scan() {
					_, _ = fmt.Sscan(outputs[i].Text(), &left)
				}
				if left == 0 || len(inbox.Frames) < left {
					t.Errorf("%d frames arrived of %d that had left", len(inbox.Frames), left)
				}
				for number, frame := range inbox.Frames {
					if int(binary.NativeEndian.Uint32(frame.Header)) != number || !bytes.Equal(frame.Body, floodBody(number)) {
						t.Fatalf("frame %d is wrong", number)
					}
				}
			}
		})
	}
}
