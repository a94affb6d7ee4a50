package bind

import (
	"cmp"
	"context"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

var parentHandle = sync.OnceValue(func() handle {
	h, _ := initialErrorHandler().adopt(nil, dynamic.Parent(ownRank), nil)
	return h
})

func mpiCommGetParent() (handle, error) {
	if err := running(); err != nil || dynamic.Parent(ownRank) == nil { // as it is again after a disconnect
		return 0, err
	}
	return parentHandle(), nil
}

// commandOf reads arguments that count only at the root, and so are taken unchecked.
func commandOf(path, argv address, ranks int, in handle) (c dynamic.Command, err error) {
	if c.Path, err = path.string("command"); err != nil {
		return c, err
	}
	for i := 0; argv.pointer() != nil; i++ {
		words, _ := argv.array[address](i+1, "argv")
		if words[i] == 0 {
			break
		}
		word, err := words[i].string("argv")
		if err != nil {
			return c, err
		}
		c.Args = append(c.Args, word)
	}
	c.Ranks = ranks
	c.Hints, err = hintsOf(in)
	return c, err
}

func mpiCommSpawn(path, argv address, ranks int, in handle, root int, c *communicator, made *handle, codes integers) error {
	return c.spawn(root, made, codes, func() ([]dynamic.Command, error) {
		command, err := commandOf(path, argv, ranks, in)
		return []dynamic.Command{command}, err
	})
}

// spawn gives one code for each rank that was asked for. Ranks other than the
// root know only of those that were started.
func (c *communicator) spawn(root int, made *handle, codes integers, read func() ([]dynamic.Command, error)) error {
	var commands []dynamic.Command
	children, err := dynamic.Spawn(context.Background(), c.Comm, root, func() (order dynamic.Order, err error) {
		commands, err = read()
		return dynamic.Order{Commands: commands, Environ: host.Environ(), Navette: host.Navette()}, err
	})
	*made = MPI_COMM_NULL
	if err == nil {
		*made, err = c.child(children, nil)
	}
	if codes.at == 0 || err != nil && fault.ClassOf(err) != fault.Spawn {
		return err
	}
	if unwritten := codes.write(spawnCodes(commands, children)...); err == nil {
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
				codes = append(codes, MPI_SUCCESS)
			} else {
				codes = append(codes, cmp.Or(host.SpawnFailure(), MPI_ERR_SPAWN))
			}
		}
	}
	return codes
}

func mpiCommSpawnMultiple(count int, paths, argvs address, ranks integers, in handles, root int, c *communicator, made *handle, codes integers) error {
	return c.spawn(root, made, codes, func() ([]dynamic.Command, error) {
		pathList, err := paths.array[address](count, "commands")
		if err != nil {
			return nil, err
		}
		rankList, err := ranks.read(count)
		if err != nil {
			return nil, err
		}
		infoList, err := in.slice(count)
		if err != nil {
			return nil, err
		}
		argvList, commands := make([]address, count), make([]dynamic.Command, count)
		if given, err := argvs.array[address](count, "argv"); err == nil { // else it is MPI_ARGVS_NULL
			argvList = given
		}
		for i := 0; i < count && err == nil; i++ {
			commands[i], err = commandOf(pathList[i], argvList[i], rankList[i], infoList[i])
		}
		return commands, err
	})
}

func mpiOpenPort(_ hints, room text) error {
	if err := running(); err != nil {
		return err
	}
	name, err := dynamic.OpenPort(ownRank)
	room.set(name, MPI_MAX_PORT_NAME)
	return err
}

func mpiClosePort(name string) error {
	if err := running(); err != nil {
		return err
	}
	return dynamic.ClosePort(ownRank, name)
}

func mpiCommAccept(port address, in handle, root int, c *communicator) (handle, error) {
	return c.child(dynamic.Accept(context.Background(), c.Comm, root, func() (string, error) {
		if _, err := hintsOf(in); err != nil {
			return "", err
		}
		return port.string("port_name")
	}))
}

func mpiCommConnect(port address, in handle, root int, c *communicator) (handle, error) {
	return c.child(dynamic.Connect(context.Background(), c.Comm, root, func() (string, hints, error) {
		given, err := hintsOf(in)
		if err != nil {
			return "", nil, err
		}
		name, err := port.string("port_name")
		return name, given, err
	}))
}

func mpiCommJoin(descriptor int) (handle, error) {
	self, err := communicators.get(MPI_COMM_SELF)
	if err != nil {
		return 0, err
	}
	return self.child(dynamic.Join(self.Comm, host.Socket(descriptor)))
}

func mpiCommDisconnect(variable *handle) error {
	c, err := communicators.owned(*variable)
	if err != nil {
		return err
	}
	if err := c.clearAttributes(); err != nil {
		return err
	}
	if err = c.Disconnect(); err != nil {
		err = c.blame(err)
	}
	if c.Freed() {
		c.close()
		*variable = MPI_COMM_NULL
	}
	return err
}

func mpiPublishName(service string, _ hints, port string) error {
	if err := running(); err != nil {
		return err
	}
	return dynamic.Publish(ownRank, service, port)
}

func mpiUnpublishName(service string, _ hints, port string) error {
	if err := running(); err != nil {
		return err
	}
	return dynamic.Unpublish(ownRank, service, port)
}

func mpiLookupName(service string, _ hints, room text) error {
	if err := running(); err != nil {
		return err
	}
	port, err := dynamic.Lookup(ownRank, service)
	if err == nil {
		room.set(port, MPI_MAX_PORT_NAME)
	}
	return err
}
