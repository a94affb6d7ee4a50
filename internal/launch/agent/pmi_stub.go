package agent

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/pmi"
	"github.com/navette-mpi/navette/internal/launch/takeover"
)

// openStub listens for other MPI libraries; see control.StubEnvironment. A
// job of one rank cannot fall apart, and needs no stub server. Nor is there one where
// the system does not say who calls, since any user could then end the job.
func (a *Agent) openStub(ranks int) {
	if _, err := fs.Stat(procfs, socketTable); err != nil || ranks == 1 {
		return
	}
	stub, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return // a job needs no network
	}
	a.stub = stub
	go acceptAll(stub, a.answerOtherMPI)
}

// withStub replaces what an outer launcher has left in a rank's environment.
func (a *Agent) withStub(env []string) []string {
	env = slices.DeleteFunc(env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return pair == control.StubSelection || name == "PMI_FD" || name == "PMI_PORT" || name == "PMIX_NAMESPACE"
	})
	if a.stub == nil || settings.Getenv(env, control.AloneVariable) == "1" {
		return env
	}
	return append(env, control.StubEnvironment(a.stub.Addr().String())...)
}

// The first bytes of each kind of client.
const pmiOpening, pmixOpening = "cmd=", "\xff\xff\xff\xff"

// answerOtherMPI leaves a library without an answer, so that it ends with the job and
// says nothing of its own. One that is meant to be a job of its own is let go.
func (a *Agent) answerOtherMPI(conn net.Conn) {
	opening, pid, known := identify(conn)
	if !known {
		conn.Close()
		return
	}
	ancestry := lineage(pid)
	environ, _ := fs.ReadFile(procfs, fmt.Sprint(pid, "/environ"))
	alone := settings.Getenv(strings.Split(string(environ), "\x00"), control.AloneVariable) == "1"
	let := make(chan struct{})
	a.post(func() {
		if alone || slices.ContainsFunc(a.processes, func(p *process) bool { return descends(ancestry, p.lastMember) }) {
			close(let)
		} else if !a.killed {
			a.refuseOtherMPI(ancestry, pid)
		}
	})
	select {
	case <-a.loop.Stopped():
		conn.Close()
	case <-let:
		go func() {
			defer conn.Close()
			if opening == pmiOpening { // a PMIx client goes on without a server
				pmi.ServeAlone(io.MultiReader(strings.NewReader(opening), conn), conn)
			}
		}()
	}
}

// identify knows the callers that are of this user, and speak PMI or PMIx.
func identify(conn net.Conn) (opening string, pid int, known bool) {
	table, _ := fs.ReadFile(procfs, socketTable) // an empty one has no caller
	user, socket := findSocket(string(table), conn.RemoteAddr().(*net.TCPAddr).Port, conn.LocalAddr().(*net.TCPAddr).Port)
	if user != strconv.Itoa(os.Geteuid()) {
		return "", 0, false
	}
	first := make([]byte, len(pmiOpening))
	_ = conn.SetReadDeadline(time.Now().Add(greetingTime))
	_, _ = io.ReadFull(conn, first) // too few bytes are no opening
	_ = conn.SetReadDeadline(time.Time{})
	if opening = string(first); opening != pmiOpening && opening != pmixOpening {
		return "", 0, false
	}
	return opening, holderOf(socket), true
}

func (a *Agent) refuseOtherMPI(ancestry []task, pid int) {
	who := "a rank on " + a.setup.Self.Place()
	for _, p := range a.processes {
		if p.group != nil && slices.ContainsFunc(ancestry, func(t task) bool { return t.group == p.group.id() || t.id.pid == p.group.id() }) {
			who = p.name
		}
	}
	library, cause := takeover.Explain(pid, a.noLibraries)
	if library != "" {
		library = " (" + library + ")"
	}
	a.up(control.HostFailed{Status: 1, Message: fmt.Sprintf(
		"%s uses another MPI library%s, under which each process would run as a job of one rank.\n"+
			"  %s.\n"+
			"  Or start it with that library's own mpiexec. To run each process as a job of its own, pass -x %s=1",
		who, library, cause, control.AloneVariable)})
}

const socketTable = "net/tcp"

// findSocket returns the user and the inode of the open socket that joins two ports of the loopback address.
func findSocket(table string, from, to int) (user, inode string) {
	const local, remote, owner, node = 1, 2, 7, 9
	isAt := func(address string, port int) bool { // in either byte order
		return address == fmt.Sprintf("0100007F:%04X", port) || address == fmt.Sprintf("7F000001:%04X", port)
	}
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) > node && f[node] != "0" && isAt(f[local], from) && isAt(f[remote], to) {
			return f[owner], f[node]
		}
	}
	return "", ""
}

// holderOf returns a process that has a socket open, or 0.
func holderOf(inode string) int {
	for _, t := range readTasks() {
		dir := fmt.Sprint(t.id.pid, "/fd")
		descriptors, _ := fs.ReadDir(procfs, dir) // other users' are closed to us
		for _, d := range descriptors {
			if target, _ := fs.ReadLink(procfs, path.Join(dir, d.Name())); target == "socket:["+inode+"]" {
				return t.id.pid
			}
		}
	}
	return 0
}
