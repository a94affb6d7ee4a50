package job

import "testing"

func TestNoAbortExitsAsASuccess(t *testing.T) {
	for code, want := range map[int]int{0: 1, 7: 7, 255: 255, 256: 1, 259: 3, -1: 255} {
		if got := ExitStatus(code); got != want {
			t.Errorf("code %d gives status %d, want %d", code, got, want)
		}
	}
}
