package agent

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/internal/control"
)

// shellCommand returns the command that runs sh on a host. The script follows
// on its input, so nothing needs quoting for the user's login shell.
func shellCommand(remote control.Remote, host control.Target) []string {
	words := slices.Clone(remote.Command)
	if len(words) == 0 || host.Here {
		return []string{"/bin/sh"}
	}
	if remote.Slurm {
		return append(words, "--nodes=1", "--ntasks=1", "--nodelist="+host.Name,
			"--overlap", "--whole", "--cpu-bind=none", "--mpi=none", "--unbuffered", "--export=ALL", "/bin/sh")
	}
	if strings.TrimSuffix(remote.Through(), ".exe") == "ssh" {
		words = append(words, "-x", "-o", "BatchMode=yes")
	}
	if host.User != "" {
		words = append(words, "-l", host.User)
	}
	if host.Port != 0 {
		words = append(words, "-p", strconv.Itoa(host.Port))
	}
	return append(words, host.Name, "/bin/sh")
}

// TunnelCommand returns the command whose standard streams lead to an address, as a host reaches it.
func TunnelCommand(remote control.Remote, host control.Target, address string) []string {
	if len(remote.Command) == 0 {
		remote.Command = []string{"ssh"}
	}
	remote.Command = slices.Concat(remote.Command, []string{"-o", "ServerAliveInterval=15", "-W", address})
	words := shellCommand(remote, host)
	return words[:len(words)-1] // without the shell
}

const wantedMark = "navette-wanted "

// script starts the host's own navette command, or else asks for one. The
// braces make sh read all of it before it runs any.
func script(remote control.Remote, host control.Target) string {
	role, installed := Flag, ""
	if host.Gateway != "" {
		role = GatewayCommand
	}
	if !remote.Ship {
		quoted := "'" + strings.ReplaceAll(remote.Navette, "'", `'\''`) + "'"
		installed = `for found in ` + quoted + ` "$(command -v navette)"; do
	if [ -f "$found" ] && [ -x "$found" ]; then exec "$found" ` + role + `; fi
done
`
	}
	return "{\n" + installed + `dir=$(mktemp -d "${TMPDIR:-/tmp}/navette.XXXXXX") || exit
trap 'rm -rf "$dir"' EXIT
trap : HUP INT TERM USR1 USR2 PIPE
echo "` + wantedMark + `$(uname -sm)"
read -r size && head -c "$size" >"$dir/navette" && chmod 700 "$dir/navette" && "$dir/navette" ` + role + `
exit
}
`
}

// bootstrap talks to the remote shell until an agent greets. Other lines, such
// as those of a login script, are kept for the error message.
func (c *child) bootstrap(stdout io.Reader) error {
	_, _ = io.WriteString(c.stdin, script(c.setup.Remote, c.setup.Self)) // a shell that has ended shows below
	reader := bufio.NewReader(io.TeeReader(stdout, &c.words))
	for {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return errHungUp
		}
		if _, system, wanted := bytes.Cut(line, []byte(wantedMark)); wanted {
			if err := c.shipAgent(platformOf(string(system))); err != nil {
				return err
			}
		}
		if at := bytes.Index(line, []byte(control.GreetingMark)); at >= 0 {
			return c.greet(string(line[at:])) // the agent sends nothing more until it is greeted
		}
	}
}

func (c *child) greet(theirs string) error {
	err := control.CheckGreeting(theirs, "")
	if mismatch, ok := errors.AsType[*control.VersionError](err); ok {
		return fmt.Errorf("it has Navette %s, but the launcher is Navette %s: install the same, or use --ship", mismatch.Theirs, control.Version)
	}
	if err != nil {
		return err
	}
	return control.Greet(c.stdin, "")
}

func (c *child) shipAgent(platform string) error {
	a := c.agent
	answer := make(chan control.Put, 1)
	a.post(func() {
		c.stopTimer() // the launcher may have to compile
		a.get(control.Key{Kind: control.AgentFile, Platform: platform}, func(file control.Put) {
			c.restartTimer()
			answer <- file
		})
	})
	select {
	case <-c.exited:
		return errHungUp
	case file := <-answer:
		if file.Error != "" {
			return errors.New(file.Error)
		}
		_, _ = fmt.Fprintln(c.stdin, len(file.Value))
		_, _ = c.stdin.Write(file.Value)
		return nil
	}
}

var architectures = map[string]string{
	"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i586": "386", "i686": "386",
	"armv6l": "arm", "armv7l": "arm", "armv8l": "arm", "loongarch64": "loong64",
}

// platformOf turns what uname -sm prints into Go's names.
func platformOf(uname string) string {
	system, machine, _ := strings.Cut(strings.ToLower(strings.TrimSpace(uname)), " ")
	if name, renamed := architectures[machine]; renamed {
		machine = name
	}
	return system + "/" + machine
}

// transcript keeps the end of what a remote shell has said.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	const kept = 2048
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

func (t *transcript) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = nil
}

// String returns the lines that are not part of the protocol.
func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for line := range strings.Lines(string(t.text)) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.Contains(line, wantedMark) && !strings.Contains(line, control.GreetingMark) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
