package bind

import (
	"cmp"
	"context"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

var parentHandle = sync.OnceValue(func() abi.Handle {
	h, _ := initialErrorHandler().newComm(nil, dynamic.Parent(self.Rank), nil)
	return h
})

func CommGetParent(own *engine.Rank) abi.Handle {
	if dynamic.Parent(own) == nil { // as it is again after a disconnect
		return abi.MPI_COMM_NULL
	}
	return parentHandle()
}

// commandOf reads arguments that count only at the root, and so are taken unchecked.
func commandOf(path, argv cmem.Address, ranks int, in abi.Handle) (c dynamic.Command, err error) {
	if c.Path, err = path.ReadString("command"); err != nil {
		return c, err
	}
	for i := 0; argv.Pointer() != nil; i++ {
		words, _ := argv.Array[cmem.Address](i+1, "argv")
		if words[i] == 0 {
			break
		}
		word, err := words[i].ReadString("argv")
		if err != nil {
			return c, err
		}
		c.Args = append(c.Args, word)
	}
	c.Ranks = ranks
	c.Hints, err = HintsOf(in)
	return c, err
}

func CommSpawn(path, argv cmem.Address, ranks int, in abi.Handle, root int, c *Comm, made *abi.Handle, codes cmem.Integers) error {
	return c.spawn(root, made, codes, func() ([]dynamic.Command, error) {
		command, err := commandOf(path, argv, ranks, in)
		return []dynamic.Command{command}, err
	})
}

// spawn gives one code for each rank that was asked for. Ranks other than the
// root know only of those that were started.
func (c *Comm) spawn(root int, made *abi.Handle, codes cmem.Integers, read func() ([]dynamic.Command, error)) error {
	var commands []dynamic.Command
	children, err := dynamic.Spawn(context.Background(), c.Comm, root, func() (order dynamic.Order, err error) {
		commands, err = read()
		return dynamic.Order{Commands: commands, Environ: program.C.Environ(), Navette: program.C.Navette()}, err
	})
	*made = abi.MPI_COMM_NULL
	if err == nil {
		*made, err = c.child(children, nil)
	}
	if codes.At == 0 || err != nil && fault.ClassOf(err) != fault.Spawn {
		return err
	}
	if unwritten := codes.Write(spawnCodes(commands, children)...); err == nil {
		err = unwritten
	}
	return err
}

func spawnCodes(commands []dynamic.Command, children *comm.Comm) (codes []int) {
	if commands == nil && children != nil {
		remote, _ := children.RemoteGroup()
		return make([]int, remote.Size())
	}
	for _, command := range commands {
		started, _ := command.Started()
		for rank := range command.Ranks {
			if children != nil && rank < started {
				codes = append(codes, abi.MPI_SUCCESS)
			} else {
				codes = append(codes, cmp.Or(program.C.SpawnFailure(), abi.MPI_ERR_SPAWN))
			}
		}
	}
	return codes
}

func CommSpawnMultiple(count int, paths, argvs cmem.Address, ranks cmem.Integers, in cmem.Handles, root int, c *Comm, made *abi.Handle, codes cmem.Integers) error {
	return c.spawn(root, made, codes, func() ([]dynamic.Command, error) {
		pathList, err := paths.Array[cmem.Address](count, "commands")
		if err != nil {
			return nil, err
		}
		rankList, err := ranks.Read(count)
		if err != nil {
			return nil, err
		}
		infoList, err := in.Slice(count)
		if err != nil {
			return nil, err
		}
		argvList, commands := make([]cmem.Address, count), make([]dynamic.Command, count)
		if given, err := argvs.Array[cmem.Address](count, "argv"); err == nil { // else it is MPI_ARGVS_NULL
			argvList = given
		}
		for i := 0; i < count && err == nil; i++ {
			commands[i], err = commandOf(pathList[i], argvList[i], rankList[i], infoList[i])
		}
		return commands, err
	})
}

func OpenPort(own *engine.Rank, _ Hints, room cmem.Text) error {
	name, err := dynamic.OpenPort(own)
	room.Set(name, abi.MPI_MAX_PORT_NAME)
	return err
}

func ClosePort(own *engine.Rank, name string) error {
	return dynamic.ClosePort(own, name)
}

func CommAccept(port cmem.Address, in abi.Handle, root int, c *Comm) (abi.Handle, error) {
	return c.child(dynamic.Accept(context.Background(), c.Comm, root, func() (string, error) {
		if _, err := HintsOf(in); err != nil {
			return "", err
		}
		return port.ReadString("port_name")
	}))
}

func CommConnect(port cmem.Address, in abi.Handle, root int, c *Comm) (abi.Handle, error) {
	return c.child(dynamic.Connect(context.Background(), c.Comm, root, func() (string, Hints, error) {
		given, err := HintsOf(in)
		if err != nil {
			return "", nil, err
		}
		name, err := port.ReadString("port_name")
		return name, given, err
	}))
}

func CommJoin(descriptor int) (abi.Handle, error) {
	self, err := Comms.Get(abi.MPI_COMM_SELF)
	if err != nil {
		return 0, err
	}
	return self.child(dynamic.Join(self.Comm, program.C.Socket(descriptor)))
}

func CommDisconnect(variable *abi.Handle) error {
	c, err := Comms.Owned(*variable)
	if err != nil {
		return err
	}
	if err := c.clearAttributes(); err != nil {
		return err
	}
	if err = c.Disconnect(); err != nil {
		err = c.withHandler(err)
	}
	if c.Freed() {
		c.close()
		*variable = abi.MPI_COMM_NULL
	}
	return err
}

func PublishName(own *engine.Rank, service string, _ Hints, port string) error {
	return dynamic.Publish(own, service, port)
}

func UnpublishName(own *engine.Rank, service string, _ Hints, port string) error {
	return dynamic.Unpublish(own, service, port)
}

func LookupName(own *engine.Rank, service string, _ Hints, room cmem.Text) error {
	port, err := dynamic.Lookup(own, service)
	if err == nil {
		room.Set(port, abi.MPI_MAX_PORT_NAME)
	}
	return err
}
