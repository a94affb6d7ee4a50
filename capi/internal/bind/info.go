package bind

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/object/info"
)

// An infoObject makes its pairs at first use, since those of MPI_INFO_ENV depend on MPI_Init.
type infoObject struct{ pairs func() *info.Info }

var infos = table[infoObject]{kind: infoKind}

const memoryKindsKey, memoryKinds = "mpi_memory_alloc_kinds", "mpi,system"

func init() {
	environment := sync.OnceValue(jobInfo)
	infos.define(MPI_INFO_ENV, infoObject{func() *info.Info {
		if worldRunning() != nil {
			return environmentInfo(os.Args)
		}
		return environment()
	}})
}

func newInfo(pairs *info.Info) handle {
	return infos.add(infoObject{func() *info.Info { return pairs }})
}

func infoOf(pairs map[string]string) (handle, error) {
	made, err := info.FromMap(pairs)
	if err != nil {
		return 0, err
	}
	return newInfo(made), nil
}

// jobInfo is environmentInfo with what is known only from MPI_Init on.
func jobInfo() *info.Info {
	pairs := environmentInfo(os.Args)
	world, ranks := process.Map(), 0
	for _, b := range world.Blocks() {
		if b.Program == world.BlockOf(process.Self()).Program {
			ranks += b.Processes * b.RanksPerProcess
		}
	}
	_ = pairs.Set("maxprocs", cmp.Or(launchKey("maxprocs"), strconv.Itoa(ranks))) // neither can be too long
	_ = pairs.Set("thread_level", threadLevelNames[threadLevel])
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
	kinds := memoryKinds
	for kind := range strings.SplitSeq(launchKey(memoryKindsKey), ",") { // those asked for are named as they were asked for
		if slices.Contains([]string{"mpi:alloc_mem", "mpi:win_allocate", "mpi:win_allocate_shared"}, kind) {
			kinds += "," + kind
		}
	}
	set(memoryKindsKey, kinds)
	return pairs
}

// launchKey returns what the launcher's flags, or a spawn's hints, have said of a key.
func launchKey(key string) string { return os.Getenv(control.KeyVariable(key)) }

func mpiInfoCreate() handle { return newInfo(info.New()) }

func mpiInfoCreateEnv(argc int, argv address) (handle, error) {
	if argv == 0 {
		return newInfo(environmentInfo(os.Args)), nil
	}
	words, err := argv.array[address](argc, "argv")
	if err != nil {
		return 0, err
	}
	var arguments []string
	for _, word := range words {
		if argument, err := word.string("argv"); err == nil {
			arguments = append(arguments, argument)
		}
	}
	return newInfo(environmentInfo(arguments)), nil
}

func mpiInfoDup(in *infoObject) handle                   { return newInfo(in.pairs().Clone()) }
func mpiInfoFree(variable *handle) error                 { return infos.free(variable) }
func mpiInfoSet(in *infoObject, key, value string) error { return in.pairs().Set(key, value) }
func mpiInfoDelete(in *infoObject, key string) error     { return in.pairs().Delete(key) }
func mpiInfoGetNkeys(in *infoObject) int                 { return in.pairs().Len() }

func mpiInfoGetNthkey(in *infoObject, n int, room text) error {
	key, err := in.pairs().Key(n)
	room.set(key, len(key)+1)
	return err
}

func (in *infoObject) lookup(key string) (value string, found bool, err error) {
	value, found = in.pairs().Get(key)
	return value, found, info.CheckKey(key)
}

func mpiInfoGet(in *infoObject, key string, length int, room text) (bool, error) {
	if length < 0 {
		return false, fault.New(fault.Arg, "valuelen is negative (%d)", length)
	}
	value, found, err := in.lookup(key)
	if found {
		room.set(value, length+1)
	}
	return found, err
}

func mpiInfoGetValuelen(in *infoObject, key string, length *int32) (bool, error) {
	value, found, err := in.lookup(key)
	if found {
		*length = int32(len(value))
	}
	return found, err
}

func mpiInfoGetString(in *infoObject, key string, length *int32, at address) (bool, error) {
	value, found, err := in.lookup(key)
	if !found || err != nil {
		return false, err
	}
	return true, at.offer(value, length, "value")
}

func mpiAbiGetInfo() (handle, error) {
	return infoOf(map[string]string{
		"mpi_aint_size":   strconv.Itoa(int(unsafe.Sizeof(uintptr(0)))),
		"mpi_count_size":  "8",
		"mpi_offset_size": "8",
	})
}
