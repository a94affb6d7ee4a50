package settings

import (
	"fmt"
	"strconv"
)

const mostVCIs = 64

// Settings of the engine and of shared memory.
var (
	Transport = defineChoice("transport",
		"How processes talk: auto takes shared memory inside a host and, between hosts, an RDMA network or else TCP. ofi is libfabric.",
		"auto", "shm", "tcp", "ofi")
	EagerLimit = defineSize("eager-limit", "64KiB",
		"Largest message that is buffered at its receiver, so that its send completes before the receive is posted.")
	EagerPool = defineSize("eager-pool", "64MiB",
		"Memory that a process lends to all its senders for such messages.")
	Spin = defineDuration("spin", "50ms",
		"How long a waiting rank polls, with nothing moving, before it sleeps.")
	VCIs = define("vcis", "number", "0",
		"Further virtual communication interfaces of each process. New communicators take them in turn, and threads on different ones share no lock.",
		func(text string) (int, error) {
			n, err := strconv.Atoi(text)
			if err != nil || n < 0 || n > mostVCIs {
				return 0, fmt.Errorf("%q is not a number from 0 to %d", text, mostVCIs)
			}
			return n, nil
		})
	FastPath = defineChoice("fast-path",
		"Whether the C library completes small calls in C. random leaves some to Go, to test the two against each other.",
		"on", "off", "random")
	DeviceIPC = defineBool("device-ipc", "true",
		"Copy large messages directly between the GPU memories of processes on one host.")
	SingleCopy = defineBool("single-copy", "true",
		"Copy large messages directly between the memories of processes, where the system allows it.")
)
