package bind

import (
	"hash/crc32"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/memcheck"
	"github.com/navette-mpi/navette/capi/internal/mirror"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/rma"
)

// fastPath is the root of what the C fast path, capi/fast, reaches. docs/internals/fast-path.md is the contract.
type fastPath struct {
	firstVCI  *vci                    `c:"shared"`
	comms     *handle.Table[Comm]     `c:"shared"`
	datatypes *handle.Table[Datatype] `c:"shared"`
	requests  *handle.Table[request]  `c:"shared"`
	messages  *handle.Table[message]  `c:"shared"`
	windows   *handle.Table[Win]      `c:"shared"`
	byteType  *datatype.Type          `c:"shared"`
}

var fast = fastPath{firstVCI: &firstVCI, comms: &Comms, datatypes: &Datatypes, requests: &requests, messages: &messages, windows: &Wins, byteType: datatype.Byte}

// Shared returns what C may know of Go's memory.
func Shared() mirror.Contract {
	constants := map[string]int{
		"ELEMENT_KINDS": int(datatype.Kinds), "ELEMENT_INT32": int(datatype.Int32), "ELEMENT_UINT32": int(datatype.Uint32),
		"ELEMENT_INT64": int(datatype.Int64), "ELEMENT_UINT64": int(datatype.Uint64),
		"ELEMENT_FLOAT32": int(datatype.Float32), "ELEMENT_FLOAT64": int(datatype.Float64),
	}
	for _, some := range []map[string]int{handle.SharedConstants(), engine.SharedConstants(), coll.SharedConstants(), job.SharedConstants(), rma.SharedConstants()} {
		maps.Copy(constants, some)
	}
	return mirror.Contract{
		Roots: slices.Concat(engine.SharedTypes(), job.SharedTypes(), []reflect.Type{
			reflect.TypeFor[fastPath](), reflect.TypeFor[Comm](), reflect.TypeFor[Datatype](), reflect.TypeFor[request](), reflect.TypeFor[message](), reflect.TypeFor[Win](),
		}),
		Constants: constants,
	}
}

// SharedFingerprint identifies that.
func SharedFingerprint() uint32 { return crc32.ChecksumIEEE([]byte(Shared().Header())) }

// publishFastPath does nothing under a memory checker, which must be shown each access.
func publishFastPath() {
	if mode := settings.FastPath.Get(self.Process.Settings()); mode != "off" && !memcheck.Enabled {
		program.C.PublishFastPath(unsafe.Pointer(&fast), mode == "random")
	}
}
