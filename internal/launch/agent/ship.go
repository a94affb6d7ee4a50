package agent

import (
	"errors"
	"fmt"
	"strings"

	"github.com/navette-mpi/navette/internal/boot/control"
)

const wantedMark = "navette-wanted "

// script starts the host's own navette command, with the arguments of a role, or else
// asks for one. Hosts that share their input skip those of other systems. The
// braces make sh read all of it before it runs any.
func script(remote control.Remote, role string) string {
	installed := ""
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
own=$(uname -sm)
echo "` + wantedMark + `$own"
while read -r size system && [ "$system" != "$own" ]; do head -c "$size" >/dev/null || exit; done
[ -n "$size" ] && head -c "$size" >"$dir/navette" && chmod 700 "$dir/navette" && "$dir/navette" ` + role + `
exit
}
`
}

// ship sends the navette command for a system, as uname names it.
func (sh *shell) ship(system string) error {
	a := sh.children[0].agent
	answer := make(chan control.Put, 1)
	a.post(func() {
		for _, c := range sh.children {
			c.stopTimer() // the launcher may have to compile
		}
		a.get(control.Key{Kind: control.AgentFile, Platform: platformOf(system)}, func(file control.Put) {
			for _, c := range sh.children {
				c.restartTimer()
			}
			answer <- file
		})
	})
	select {
	case <-sh.exited:
		return errHungUp
	case file := <-answer:
		if file.Error != "" {
			return errors.New(file.Error)
		}
		for _, input := range sh.inputs() {
			_, _ = fmt.Fprintln(input, len(file.Value), strings.TrimSpace(system))
			_, _ = input.Write(file.Value)
		}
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
