package agent

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// shell is a command, such as ssh or srun, that starts the agents of some children.
type shell struct {
	children []*child
	users    atomic.Int32 // the children that have not been hung up on
	group    *group
	stdin    *os.File
	copies   []*os.File    // more inputs, which get the same
	exited   chan struct{} // closed when it has ended and all its output is in
	output   transcript
}

// startShell also returns the command's output, and starts the children's timers.
func startShell(command, env []string, children ...*child) (*shell, *os.File, error) {
	var pipes pipeSet
	defer pipes.closeTheirs()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = env
	sh := &shell{children: children, stdin: pipes.writer(&cmd.Stdin), exited: make(chan struct{})}
	for _, word := range command {
		if strings.HasPrefix(word, ownInput) {
			var theirs io.Reader
			sh.copies = append(sh.copies, pipes.writer(&theirs))
			file, _ := theirs.(*os.File)
			cmd.ExtraFiles = append(cmd.ExtraFiles, file)
		}
	}
	stdout, stderr := pipes.reader(&cmd.Stdout), pipes.reader(&cmd.Stderr)
	err := pipes.err
	if err == nil {
		sh.group, err = startDetached(cmd)
	}
	if err != nil {
		pipes.closeOurs()
		return nil, nil, err
	}
	for _, c := range children {
		c.shell = sh
		sh.users.Add(1)
		c.restartTimer()
	}
	go sh.wait(stderr)
	return sh, stdout, nil
}

func (sh *shell) inputs() []*os.File { return append([]*os.File{sh.stdin}, sh.copies...) }

func (sh *shell) wait(stderr *os.File) {
	copied := make(chan struct{})
	go func() {
		_, _ = io.Copy(&sh.output, stderr)
		stderr.Close()
		close(copied)
	}()
	sh.group.wait()
	select {
	case <-copied:
	case <-time.After(100 * time.Millisecond): // a shared ssh connection keeps the pipe
	}
	close(sh.exited)
}

// await kills the command if it has not ended by the deadline.
func (sh *shell) await(deadline time.Time) {
	select {
	case <-sh.exited:
	case <-time.After(time.Until(deadline)):
		sh.group.killIfRunning()
	}
}

// shellCommand returns the command that runs sh on a host. The script follows
// on its input, so nothing needs quoting for the user's login shell.
func shellCommand(remote control.Remote, host control.Target) []string {
	words := slices.Clone(remote.Command)
	if len(words) == 0 || host.Here {
		return []string{"/bin/sh"}
	}
	switch remote.Batch {
	case control.Slurm:
		return srunCommand(remote, []string{host.Name}, map[string]string{host.Name: "none"}, "--unbuffered", "/bin/sh")
	case control.GridEngine:
		return append(words, "-inherit", host.Name, "/bin/sh")
	case control.LSF:
		return append(words, host.Name, "/bin/sh")
	}
	if strings.TrimSuffix(remote.Through(), ".exe") == "ssh" {
		words = append(words, map[bool]string{false: "-x", true: "-X"}[remote.X11], "-o", "BatchMode=yes")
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

// bootstrap talks to the remote shell until an agent greets. Other lines, such
// as those of a login script, are kept for the error message.
func (c *child) bootstrap(stdout io.Reader) error {
	role := Flag
	if c.setup.Self.Gateway != "" {
		role = GatewayCommand
	}
	_, _ = io.WriteString(c.shell.stdin, script(c.setup.Remote, role)) // a shell that has ended shows below
	reader := bufio.NewReader(io.TeeReader(stdout, &c.shell.output))
	for {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return errHungUp
		}
		if _, system, wanted := bytes.Cut(line, []byte(wantedMark)); wanted {
			if err := c.shell.ship(string(system)); err != nil {
				return err
			}
		}
		if at := bytes.Index(line, []byte(control.GreetingMark)); at >= 0 {
			return greet(c.shell.stdin, string(line[at:])) // the agent sends nothing more until it is greeted
		}
	}
}

func greet(w io.Writer, theirs string) error {
	err := control.CheckGreeting(theirs, "")
	if mismatch, ok := errors.AsType[*control.VersionError](err); ok {
		return fmt.Errorf("it has Navette %s, but the launcher is Navette %s: install the same, or use --ship", mismatch.Theirs, version.Protocol)
	}
	if err != nil {
		return err
	}
	return control.Greet(w, "")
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
