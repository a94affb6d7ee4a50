package resource

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func metric(name string) uint64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

func TestManyRanksStartWithoutACollectionAndThenLeaveLessRoom(t *testing.T) {
	const bytes = 16 << 10
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	PrepareHeap(manyRanks, bytes, 0)
	if goal := metric("/gc/heap/goal:bytes"); goal < manyRanks*bytes*9/10 {
		t.Errorf("the first collection comes at %d bytes, and the ranks take %d", goal, manyRanks*bytes)
	}
	for deadline := time.Now().Add(time.Minute); metric("/gc/gogc:percent") != 50; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("GOGC stays at %d", metric("/gc/gogc:percent"))
		}
	}
}

func TestAProgramKeepsThePercentageThatItChose(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(70))
	if PrepareHeap(manyRanks, 1<<10, 0); metric("/gc/gogc:percent") != 70 {
		t.Errorf("GOGC is %d, and was 70", metric("/gc/gogc:percent"))
	}
}
