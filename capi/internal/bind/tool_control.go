package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
)

// A controlVariable is a setting. A tool may write it until MPI_Init reads it.
type controlVariable struct {
	settings.Entry
	datatype handle
	choices  []string // of an MPI_INT
	scope    int32    // fixed by the first tool that asks, since the answer must not change
}

// maxControlText is the room for a string, with its terminator.
const maxControlText = 4096

var controlVariables = sync.OnceValue(func() (all []controlVariable) {
	for _, entry := range settings.All() {
		v := controlVariable{Entry: entry, datatype: MPI_CHAR}
		switch value, _ := entry.Parse(entry.Default); value.(type) {
		case bool:
			v.datatype, v.choices = MPI_INT, []string{"false", "true"}
		case int:
			v.datatype = MPI_UNSIGNED_LONG_LONG
		case time.Duration:
			v.datatype = MPI_DOUBLE
		case string:
			if strings.Contains(entry.Kind, "|") {
				v.datatype, v.choices = MPI_INT, strings.Split(entry.Kind, "|")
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
	text, ok := chosen.Load(entry.Variable())
	if !ok {
		text = host.Getenv(entry.Variable())
	}
	return cmp.Or(strings.TrimSpace(text.(string)), entry.Default)
}

// ofLauncher reports whether the setting has been used by the time a process runs.
func (v *controlVariable) ofLauncher() bool {
	return slices.Contains([]string{settings.Grace.Name, settings.StartTimeout.Name, settings.JoinTimeout.Name}, v.Name)
}

func mpiTCvarGetNum(count address) error { return countItems(controlVariables, count) }

func mpiTCvarGetIndex(name, index address) error {
	return findItem(controlVariables, name, index, func(v controlVariable, name string) bool { return v.Variable() == name })
}

func mpiTCvarGetInfo(i int, name, nameLength, verbosity, datatype, enum, meaning, meaningLength, bind, scope address) error {
	return withItem(controlVariables, i, func(v *controlVariable) error {
		if hasJoined() || v.ofLauncher() {
			v.scope = cmp.Or(v.scope, MPI_T_SCOPE_READONLY)
		}
		v.scope = cmp.Or(v.scope, MPI_T_SCOPE_ALL_EQ)
		setText(name, nameLength, v.Variable())
		setText(meaning, meaningLength, v.Meaning)
		verbosity.set(int32(MPI_T_VERBOSITY_TUNER_BASIC))
		datatype.set(v.datatype)
		enum.set(enumerationNamed(v.Variable()))
		bind.set(int32(MPI_T_BIND_NO_OBJECT))
		scope.set(v.scope)
		return nil
	})
}

func mpiTCvarHandleAlloc(i int, _, variable, count address) error {
	return withItem(controlVariables, i, func(v *controlVariable) error {
		if count.set(int32(1)); v.datatype == MPI_CHAR {
			count.set(int32(maxControlText))
		}
		_, err := tools.issue(v, variable)
		return err
	})
}

func mpiTCvarHandleFree(variable address) error {
	h := variable.load[toolWord]()
	return withObject(h, func(*controlVariable) error {
		delete(tools.objects, h)
		return answer(variable, MPI_T_CVAR_HANDLE_NULL)
	})
}

func mpiTCvarRead(h toolWord, buffer address) error {
	return withObject(h, func(v *controlVariable) error {
		written := settingText(v.Entry)
		value, err := v.Parse(written)
		switch {
		case err != nil:
			return fault.New(MPI_T_ERR_INVALID, "%s: %w", v.Variable(), err)
		case buffer.pointer() == nil:
			return errToolNull
		case v.datatype == MPI_INT:
			buffer.set(int32(slices.Index(v.choices, fmt.Sprint(value))))
		case v.datatype == MPI_UNSIGNED_LONG_LONG:
			buffer.set(uint64(value.(int)))
		case v.datatype == MPI_DOUBLE:
			buffer.set(value.(time.Duration).Seconds())
		default:
			text{first: buffer.as[byte]()}.set(written, min(len(written)+1, maxControlText))
		}
		return nil
	})
}

func mpiTCvarWrite(h toolWord, buffer address) error {
	return withObject(h, func(v *controlVariable) error {
		switch {
		case buffer.pointer() == nil:
			return errToolNull
		case v.ofLauncher():
			return fault.New(MPI_T_ERR_CVAR_SET_NEVER, "%s belongs to the launcher; use its flag --%s", v.Variable(), v.Name)
		case hasJoined():
			return fault.New(MPI_T_ERR_CVAR_SET_NEVER, "%s can be written only before MPI_Init", v.Variable())
		}
		written := v.textOf(buffer)
		if _, err := v.Parse(written); err != nil {
			return fault.New(MPI_T_ERR_INVALID, "%s: %w", v.Variable(), err)
		}
		chosen.Store(v.Variable(), written)
		return nil
	})
}

func (v *controlVariable) textOf(buffer address) string {
	switch v.datatype {
	case MPI_INT:
		if i := *buffer.as[uint32](); i < uint32(len(v.choices)) {
			return v.choices[i]
		}
		return fmt.Sprint("item ", *buffer.as[int32]())
	case MPI_UNSIGNED_LONG_LONG:
		return strconv.FormatUint(*buffer.as[uint64](), 10)
	case MPI_DOUBLE:
		return strconv.FormatFloat(*buffer.as[float64](), 'f', -1, 64) + "s"
	}
	written, _ := buffer.string("buf") // it is not NULL
	return written
}
