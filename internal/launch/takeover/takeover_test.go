//go:build linux

package takeover

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestEnvironment(t *testing.T) {
	const ours, older = "/new/navette/audit/libnavette-audit.so", "/old/navette/audit/$PLATFORM/libnavette-audit.so"
	for _, c := range []struct {
		libraries Libraries
		env, want string
	}{
		{"/new", "A=1", "A=1 LD_AUDIT=" + ours},
		{"/new", "LD_AUDIT=hidden.so LD_AUDIT=a.so::" + older + ":b.so", "LD_AUDIT=a.so:b.so:" + ours},
		{"/new", "NAVETTE_TAKEOVER=false LD_AUDIT=" + older, "NAVETTE_TAKEOVER=false"},
		{"/new", "NAVETTE_TAKEOVER=0 NAVETTE_TAKEOVER=", "NAVETTE_TAKEOVER=0 NAVETTE_TAKEOVER= LD_AUDIT=" + ours},
		{"", "LD_AUDIT=a.so:" + older, "LD_AUDIT=a.so"},
	} {
		if got := c.libraries.Environment(strings.Fields(c.env)); !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%q with %q: got %q, want %q", c.libraries, c.env, got, c.want)
		}
	}
}

func TestAPathThatTheLoaderWouldDropIsRefused(t *testing.T) {
	longest := "/" + strings.Repeat("a", longestEntry-len(Libraries("/").entry()))
	for dir, usable := range map[string]bool{"/with space": true, longest: true, longest + "a": false, "/a:b": false} {
		if _, err := at(dir); (err == nil) != usable {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

func TestOnlyOurLibrariesArePacked(t *testing.T) {
	travels := map[string]bool{"libmpi_abi.so.1": true, "navette/ompi/libmpi.so.40": true, "libother.so": false}
	from, to, files := t.TempDir(), t.TempDir(), fstest.MapFS{}
	for name := range travels {
		files[name] = &fstest.MapFile{Data: []byte(name)}
	}
	files["navette/link"] = &fstest.MapFile{Data: []byte("ompi"), Mode: os.ModeSymlink}
	if err := os.CopyFS(from, files); err != nil {
		t.Fatal(err)
	}
	packed, err := Libraries(from).Pack()
	if err == nil {
		_, err = Unpack(packed, to)
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range travels {
		if content, _ := os.ReadFile(filepath.Join(to, name)); (string(content) == name) != want {
			t.Errorf("%s arrives as %q", name, content)
		}
	}
	if _, err := Unpack(packed[:len(packed)/2], t.TempDir()); err == nil {
		t.Error("half an archive was unpacked")
	}
}
