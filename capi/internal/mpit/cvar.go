package mpit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
)

// A controlVariable is a setting. A tool may write it until MPI_Init reads it.
type controlVariable struct {
	settings.Entry
	datatype abi.Handle
	choices  []string // of an MPI_INT
	scope    int32    // fixed by the first tool that asks, since the answer must not change
}

// maxControlText is the room for a string, with its terminator.
const maxControlText = 4096

var controlVariables = sync.OnceValue(func() (all []controlVariable) {
	for _, entry := range settings.All() {
		v := controlVariable{Entry: entry, datatype: abi.MPI_CHAR}
		switch value, _ := entry.Parse(entry.Default); value.(type) {
		case bool:
			v.datatype, v.choices = abi.MPI_INT, []string{"false", "true"}
		case int:
			v.datatype = abi.MPI_UNSIGNED_LONG_LONG
		case time.Duration:
			v.datatype = abi.MPI_DOUBLE
		case string:
			if strings.Contains(entry.Kind, "|") {
				v.datatype, v.choices = abi.MPI_INT, strings.Split(entry.Kind, "|")
			}
		}
		all = append(all, v)
	}
	return all
})

func settingEnumerations() (all []enumeration) {
	for _, v := range controlVariables() {
		if v.choices != nil {
			all = append(all, enumeration{v.Variable(), v.choices})
		}
	}
	return all
}

func settingText(entry settings.Entry) string {
	text, ok := self.Settings.Load(entry.Variable())
	if !ok {
		text = program.C.Getenv(entry.Variable())
	}
	return cmp.Or(strings.TrimSpace(text.(string)), entry.Default)
}

// ofLauncher reports whether the setting has been used by the time a process runs.
func (v *controlVariable) ofLauncher() bool {
	return slices.Contains([]string{settings.Grace.Name, settings.StartTimeout.Name, settings.JoinTimeout.Name}, v.Name)
}

func CvarGetNum(count cmem.Address) error { return countItems(controlVariables, count) }

func CvarGetIndex(name, index cmem.Address) error {
	return findItem(controlVariables, name, index, func(v controlVariable, name string) bool { return v.Variable() == name })
}

func CvarGetInfo(i int, name, nameLength, verbosity, element, enum, meaning, meaningLength, binding, scope cmem.Address) error {
	return withItem(controlVariables, i, func(v *controlVariable) error {
		if self.HasJoined() || v.ofLauncher() {
			v.scope = cmp.Or(v.scope, abi.MPI_T_SCOPE_READONLY)
		}
		v.scope = cmp.Or(v.scope, abi.MPI_T_SCOPE_ALL_EQ)
		setText(name, nameLength, v.Variable())
		setText(meaning, meaningLength, v.Meaning)
		verbosity.Set(int32(abi.MPI_T_VERBOSITY_TUNER_BASIC))
		element.Set(v.datatype)
		enum.Set(enumerationNamed(v.Variable()))
		binding.Set(int32(abi.MPI_T_BIND_NO_OBJECT))
		scope.Set(v.scope)
		return nil
	})
}

func CvarHandleAlloc(i int, _, variable, count cmem.Address) error {
	return withItem(controlVariables, i, func(v *controlVariable) error {
		if count.Set(int32(1)); v.datatype == abi.MPI_CHAR {
			count.Set(int32(maxControlText))
		}
		_, err := tools.issue(v, variable)
		return err
	})
}

func CvarHandleFree(variable cmem.Address) error {
	h := variable.Load[Word]()
	return withObject(h, func(*controlVariable) error {
		delete(tools.objects, h)
		return answer(variable, abi.MPI_T_CVAR_HANDLE_NULL)
	})
}

func CvarRead(h Word, buffer cmem.Address) error {
	return withObject(h, func(v *controlVariable) error {
		written := settingText(v.Entry)
		value, err := v.Parse(written)
		switch {
		case err != nil:
			return fault.New(abi.MPI_T_ERR_INVALID, "%s: %w", v.Variable(), err)
		case buffer.Pointer() == nil:
			return errNull
		case v.datatype == abi.MPI_INT:
			buffer.Set(int32(slices.Index(v.choices, fmt.Sprint(value))))
		case v.datatype == abi.MPI_UNSIGNED_LONG_LONG:
			buffer.Set(uint64(value.(int)))
		case v.datatype == abi.MPI_DOUBLE:
			buffer.Set(value.(time.Duration).Seconds())
		default:
			cmem.Text{First: buffer.As[byte]()}.Set(written, min(len(written)+1, maxControlText))
		}
		return nil
	})
}

func CvarWrite(h Word, buffer cmem.Address) error {
	return withObject(h, func(v *controlVariable) error {
		switch {
		case buffer.Pointer() == nil:
			return errNull
		case v.ofLauncher():
			return fault.New(abi.MPI_T_ERR_CVAR_SET_NEVER, "%s belongs to the launcher; use its flag --%s", v.Variable(), v.Name)
		case self.HasJoined():
			return fault.New(abi.MPI_T_ERR_CVAR_SET_NEVER, "%s can be written only before MPI_Init", v.Variable())
		}
		written := v.textOf(buffer)
		if _, err := v.Parse(written); err != nil {
			return fault.New(abi.MPI_T_ERR_INVALID, "%s: %w", v.Variable(), err)
		}
		self.Settings.Store(v.Variable(), written)
		return nil
	})
}

func (v *controlVariable) textOf(buffer cmem.Address) string {
	switch v.datatype {
	case abi.MPI_INT:
		if i := *buffer.As[uint32](); i < uint32(len(v.choices)) {
			return v.choices[i]
		}
		return fmt.Sprint("item ", *buffer.As[int32]())
	case abi.MPI_UNSIGNED_LONG_LONG:
		return strconv.FormatUint(*buffer.As[uint64](), 10)
	case abi.MPI_DOUBLE:
		return strconv.FormatFloat(*buffer.As[float64](), 'f', -1, 64) + "s"
	}
	written, _ := buffer.ReadString("buf") // it is not NULL
	return written
}
