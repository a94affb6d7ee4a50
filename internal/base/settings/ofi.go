package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Settings of the libfabric transport.
var (
	OFILibrary = define("ofi-library", "file", "libfabric.so.1",
		"The libfabric to load: a path, or a name that the system's loader finds.", parseWord)
	OFIProvider = define("ofi-provider", "name", "",
		"The libfabric provider to use, such as cxi, efa, verbs or tcp. Empty takes the best that is present.", parseWord)
	OFIDomain = define("ofi-domain", "name", "",
		"The provider's device or interface to use, such as mlx5_1. Empty shares the devices out among the processes of a host.", parseWord)
	OFIConnect = defineChoice("ofi-connect",
		"When libfabric sets up a peer: on first use, or all at the start.", "first-use", "start")
	OFIMailbox = defineSizeWithin("ofi-mailbox", "0", 0, 64<<10,
		"Largest message that travels in the peer's mailbox. 0 lets it shrink from 8KiB to 256 bytes as the job grows.")
	OFIPoolLimit = defineSizeWithin("ofi-pool-limit", "0", 0, 1<<20,
		"Largest message that libfabric sends through registered buffers, at least 4KiB. 0 means 64KiB over sockets and else 16KiB.")
	OFIGetLimit = defineSizeWithin("ofi-get-limit", "0", 0, 1<<30,
		"Largest message that its receiver reads by RDMA in one piece. Larger ones are written in chunks. 0 means 1MiB over sockets and else 4MiB.")
	OFIChunk = defineSizeWithin("ofi-chunk", "512KiB", 4<<10, 64<<20,
		"Size of the chunks in which libfabric writes a message that is over ofi-get-limit.")
	OFICredits = define("ofi-credits", "number", "32",
		"Packets that a process may have on their way to one peer over libfabric.", parseCredits)
	OFICache = defineSize("ofi-cache", "256MiB",
		"Memory of the program that stays registered after its use. 0 registers it for each message.")
	OFIForce = define("ofi-force", "list", "",
		"Registration modes to obey though the provider does not demand them: "+strings.Join(RegistrationModes, ", ")+".", parseModes)
)

// RegistrationModes are the names that OFIForce takes. Its value has bit i set for name i.
var RegistrationModes = []string{"local", "virt-addr", "allocated", "prov-key", "endpoint"}

func parseWord(text string) (string, error) {
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%q is not a name", text)
	}
	return text, nil
}

func defineSizeWithin(name, fallback string, least, most int, meaning string) Setting[int] {
	return define(name, "size", fallback, meaning, func(text string) (int, error) {
		size, err := parseSize(text)
		if err == nil && (size < least || size > most) {
			err = fmt.Errorf("%s is not from %d to %d bytes", text, least, most)
		}
		return size, err
	})
}

func parseCredits(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > 1024 {
		return 0, fmt.Errorf("%q is not a number from 1 to 1024", text)
	}
	return n, nil
}

func parseModes(text string) (modes uint8, _ error) {
	for _, item := range listItems(text) {
		i := slices.Index(RegistrationModes, strings.TrimSpace(item))
		if i < 0 {
			return 0, fmt.Errorf("%q is not one of %s", item, strings.Join(RegistrationModes, ", "))
		}
		modes |= 1 << i
	}
	return modes, nil
}
