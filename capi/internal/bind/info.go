package bind

import (
	"cmp"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/object/info"
)

// An Info makes its pairs at first use, since those of MPI_INFO_ENV depend on MPI_Init.
type Info struct{ pairs func() *info.Info }

var Infos = handle.Table[Info]{Kind: handle.Info}

func init() {
	environment := sync.OnceValue(jobInfo)
	Infos.Define(abi.MPI_INFO_ENV, Info{func() *info.Info {
		if self.WorldRunning() != nil {
			return environmentInfo(os.Args)
		}
		return environment()
	}})
}

func newInfo(pairs *info.Info) abi.Handle {
	return Infos.Add(Info{func() *info.Info { return pairs }})
}

func InfoOf(pairs map[string]string) (abi.Handle, error) {
	made, err := info.FromMap(pairs)
	if err != nil {
		return 0, err
	}
	return newInfo(made), nil
}

// jobInfo is environmentInfo with what is known only from MPI_Init on.
func jobInfo() *info.Info {
	pairs := environmentInfo(os.Args)
	world, ranks := self.Process.Map(), 0
	for _, b := range world.Blocks() {
		if b.Program == world.BlockOf(self.Process.Self()).Program {
			ranks += b.Processes * b.RanksPerProcess
		}
	}
	_ = pairs.Set("maxprocs", cmp.Or(launchKey("maxprocs"), strconv.Itoa(ranks))) // neither can be too long
	_ = pairs.Set("thread_level", self.ThreadLevelNames[self.ThreadLevel])
	return pairs
}

// environmentInfo describes how the process was started, alike before and after MPI_Init.
func environmentInfo(arguments []string) *info.Info {
	pairs := info.New()
	set := func(key, value string) {
		if value != "" {
			_ = pairs.Set(key, value[:min(len(value), info.MaxValue-1)]) // neither can be too long
		}
	}
	if len(arguments) > 0 {
		set("command", arguments[0])
		set("argv", strings.Join(arguments[1:], " "))
	}
	hostName, _ := os.Hostname() // what is not known is left out
	directory, _ := os.Getwd()
	set("host", hostName)
	set("arch", cmp.Or(launchKey("arch"), runtime.GOARCH))
	set("wdir", directory)
	set("soft", launchKey("soft"))
	set("file", launchKey("file"))
	set(control.ErrhandlerKey, cmp.Or(launchKey(control.ErrhandlerKey), "mpi_errors_are_fatal"))
	set(memoryKindsKey, memoryKinds(launchKey(memoryKindsKey)))
	return pairs
}

func launchKey(key string) string { return control.LaunchKey(os.Getenv, key) }

func InfoCreate() abi.Handle { return newInfo(info.New()) }

func InfoCreateEnv(argc int, argv cmem.Address) (abi.Handle, error) {
	if argv == 0 {
		return newInfo(environmentInfo(os.Args)), nil
	}
	words, err := argv.Array[cmem.Address](argc, "argv")
	if err != nil {
		return 0, err
	}
	var arguments []string
	for _, word := range words {
		if argument, err := word.ReadString("argv"); err == nil {
			arguments = append(arguments, argument)
		}
	}
	return newInfo(environmentInfo(arguments)), nil
}

func InfoDup(in *Info) abi.Handle               { return newInfo(in.pairs().Clone()) }
func InfoFree(variable *abi.Handle) error       { return Infos.Free(variable) }
func InfoSet(in *Info, key, value string) error { return in.pairs().Set(key, value) }
func InfoDelete(in *Info, key string) error     { return in.pairs().Delete(key) }
func InfoGetNkeys(in *Info) int                 { return in.pairs().Len() }

func InfoGetNthkey(in *Info, n int, room cmem.Text) error {
	key, err := in.pairs().Key(n)
	room.Set(key, len(key)+1)
	return err
}

func (in *Info) lookup(key string) (value string, found bool, err error) {
	value, found = in.pairs().Get(key)
	return value, found, info.CheckKey(key)
}

func InfoGet(in *Info, key string, length int, room cmem.Text) (bool, error) {
	if length < 0 {
		return false, fault.New(fault.Arg, "valuelen is negative (%d)", length)
	}
	value, found, err := in.lookup(key)
	if found {
		room.Set(value, length+1)
	}
	return found, err
}

func InfoGetValuelen(in *Info, key string, length *int32) (bool, error) {
	value, found, err := in.lookup(key)
	if found {
		*length = int32(len(value))
	}
	return found, err
}

func InfoGetString(in *Info, key string, length *int32, at cmem.Address) (bool, error) {
	value, found, err := in.lookup(key)
	if !found || err != nil {
		return false, err
	}
	return true, at.OfferString(value, length, "value")
}

func AbiGetInfo() (abi.Handle, error) {
	return InfoOf(map[string]string{
		"mpi_aint_size":   strconv.Itoa(int(unsafe.Sizeof(uintptr(0)))),
		"mpi_count_size":  "8",
		"mpi_offset_size": "8",
	})
}
