package vector

import "golang.org/x/sys/cpu"

// Available returns the sets that this processor can run, fastest first.
func Available() []*Set {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA: // F16C, which cpu does not report, comes with these
		return nil
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ:
		return []*Set{&avx512, &avx2}
	}
	return []*Set{&avx2}
}
