package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/boot/control"
)

func TestEachRemoteShellGetsItsOwnOptions(t *testing.T) {
	host := control.Target{Name: "n1", User: "me", Port: 2222}
	for want, remote := range map[string]control.Remote{
		"/bin/sh": {},
		"/bin/ssh -4 -x -o BatchMode=yes -l me -p 2222 n1 /bin/sh": {Command: []string{"/bin/ssh", "-4"}},
		"ssh -X -o BatchMode=yes -l me -p 2222 n1 /bin/sh":         {Command: []string{"ssh"}, X11: true},
		"rsh -l me -p 2222 n1 /bin/sh":                             {Command: []string{"rsh"}},
		"qrsh -inherit n1 /bin/sh":                                 {Command: []string{"qrsh"}, Batch: control.GridEngine},
		"blaunch n1 /bin/sh":                                       {Command: []string{"blaunch"}, Batch: control.LSF},
	} {
		if got := strings.Join(shellCommand(remote, host), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAShellsLastLinesAreKeptWithoutTheProtocol(t *testing.T) {
	var said transcript
	fmt.Fprint(&said, "first\n", strings.Repeat("\n", 4096), wantedMark, "Linux x86_64\n", control.GreetingMark, "1 \n  Permission denied\r\n")
	if got := said.String(); got != "Permission denied" {
		t.Errorf("got %q", got)
	}
}

func TestUnameIsPutInGosWords(t *testing.T) {
	for uname, want := range map[string]string{"Linux x86_64\n": "linux/amd64", "Darwin arm64": "darwin/arm64", "Linux armv7l": "linux/arm"} {
		if got := platformOf(uname); got != want {
			t.Errorf("%q: got %s", uname, got)
		}
	}
}
