package cmdline

import "testing"

func TestTagIsAddedToThoseInForce(t *testing.T) {
	for _, c := range []struct {
		flags         []string
		goFlags, want string
	}{
		{nil, "", "-tags=ofi"},
		{[]string{"-tags=a b", "-race=true"}, "", "-tags=a,b,ofi"},
		{nil, "-trimpath --tags=c,d", "-tags=c,d,ofi"},
		{[]string{"-tags=a"}, "-tags=c", "-tags=a,ofi"},
	} {
		if got := withTag(c.flags, c.goFlags, "ofi"); got[len(got)-1] != c.want {
			t.Errorf("%q with GOFLAGS %q gives %q; want %s last", c.flags, c.goFlags, got, c.want)
		}
	}
}
