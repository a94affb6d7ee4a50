//go:build ctests

package capi

import (
	"fmt"
	"strconv"
	"testing"
)

// playRandomProgram has Go's collector run all the time, as C changes pointers behind its back.
func playRandomProgram(t *testing.T, program, mode string, ranks, vcis int, arguments ...string) (digest string, fastCalls int) {
	t.Helper()
	output := run(t, append([]string{"env", "GOGC=1", prefix + "/bin/navette", "run", "-n", strconv.Itoa(ranks), "--fast-path", mode, "--vcis", strconv.Itoa(vcis), program}, arguments...)...)
	if _, err := fmt.Sscan(output, &digest, &fastCalls); err != nil {
		t.Fatalf("%v in %q", err, output)
	}
	return digest, fastCalls
}

func TestRandomProgramsGiveEqualResultsWithTheFastPathOnAndOff(t *testing.T) {
	compareModes(t, build(t, "testdata/random_program.c"))
}

func TestRandomWindowProgramsGiveEqualResultsWithTheFastPathOnAndOff(t *testing.T) {
	compareModes(t, build(t, "testdata/random_window.c"))
}

func compareModes(t *testing.T, program string) {
	for seed, c := range []struct {
		ranks, vcis int
		threads     []string
	}{{1, 0, nil}, {2, 0, nil}, {2, 0, nil}, {2, 2, nil}, {3, 0, nil}, {5, 0, nil}, {12, 0, nil}, {2, 0, []string{"threads"}}, {3, 0, []string{"threads"}}, {2, 3, []string{"threads"}}} {
		t.Run(fmt.Sprint(seed, c), func(t *testing.T) {
			arguments := append([]string{strconv.Itoa(seed)}, c.threads...)
			want, fastCalls := playRandomProgram(t, program, "off", c.ranks, c.vcis, arguments...)
			if fastCalls != 0 {
				t.Errorf("the fast path is off, and has completed %d calls", fastCalls)
			}
			for _, mode := range []string{"on", "random"} {
				if got, fastCalls := playRandomProgram(t, program, mode, c.ranks, c.vcis, arguments...); got != want || fastCalls < 1000 {
					t.Errorf("%s: digest %s after %d fast calls; want %s, and 1000 or more", mode, got, fastCalls, want)
				}
			}
		})
	}
}
