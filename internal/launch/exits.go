package launch

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// noteExit keeps a status for listExits.
func (l *launcher) noteExit(m control.Exited) {
	if l.job.ExitCodes && !m.Wrapped {
		if l.exits == nil {
			l.exits = map[int]int{}
		}
		l.exits[m.Process] = m.Status
	}
}

// listExits prints the statuses host by host, if that was asked for.
func (l *launcher) listExits() {
	if l.exits == nil {
		return
	}
	lists := make([][]string, len(l.hosts))
	for index := range l.world.Processes() {
		status, known := l.exits[index]
		host := l.world.BlockOf(l.world.Process(index)).Host
		lists[host] = append(lists[host], map[bool]string{false: "?", true: strconv.Itoa(status)}[known])
	}
	line := "exit codes:"
	for host, list := range lists {
		line += fmt.Sprintf(" [%s] %s", l.hosts[host].Name, strings.Join(list, ","))
	}
	l.printer.Say(line)
}
