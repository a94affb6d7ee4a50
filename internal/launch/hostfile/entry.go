package hostfile

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// ParseList reads a list such as "a,me@b:2,n[01-16]:4,[fe80::1]:2", as given
// on a command line. A repeated name adds up, as in a file.
func ParseList(list string) ([]Host, error) {
	var all hostList
	for _, item := range splitList(list) {
		entry, err := parseEntry(item)
		if err == nil {
			err = all.addEntry(entry)
		}
		if err != nil {
			return nil, fault.New(fault.Arg, "host list %s: %w", quote(list), err)
		}
	}
	if len(all.hosts) == 0 {
		return nil, fault.New(fault.Arg, "the host list %s names no host", quote(list))
	}
	return all.result(), nil
}

// splitList splits at the commas and blanks that are outside brackets.
func splitList(list string) []string {
	var items []string
	start, bracketed := 0, false
	for i, c := range list + "," {
		switch {
		case c == '[' || c == ']':
			bracketed = c == '['
		case i == len(list) || !bracketed && strings.ContainsRune(", \t\r\n", c):
			if i > start {
				items = append(items, list[start:i])
			}
			start = i + 1
		}
	}
	return items
}

// parseEntry reads [user@]name[:slots]. The name may still hold ranges.
func parseEntry(text string) (Host, error) {
	var h Host
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		if err := h.setUser(text[:at]); err != nil {
			return Host{}, err
		}
		text = text[at+1:]
	}
	name, count, counted := cutCount(text)
	h.Name = name
	if !counted {
		return h, nil
	}
	if strings.Contains(count, ":") {
		return Host{}, fmt.Errorf("%s has more than one colon: write an IPv6 address in brackets, as in [fd00::1]:4", quote(text))
	}
	return h, setCount(&h.Slots, "the slot count", count, MaxSlots)
}

// cutCount splits name:count, where the name may be an IPv6 address.
func cutCount(text string) (name, count string, counted bool) {
	if isAddress(text) {
		return text, "", false
	}
	if inner, bracketed := strings.CutPrefix(text, "["); bracketed {
		address, rest, closed := strings.Cut(inner, "]")
		if closed && isAddress(address) && (rest == "" || rest[0] == ':') {
			return address, strings.TrimPrefix(rest, ":"), rest != ""
		}
	}
	return strings.Cut(text, ":")
}

func isAddress(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && (address.Zone() == "" || isWord(address.Zone(), ""))
}

func (r *hostList) addEntry(entry Host) error {
	if err := entry.checkBound(); err != nil {
		return err
	}
	names, err := expand(entry.Name, MaxHosts-len(r.mentions))
	if err != nil {
		return err
	}
	for _, entry.Name = range names {
		if err := r.add(entry); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) setUser(user string) error {
	if !isWord(user, `@\$`) {
		return fmt.Errorf("%s is not a login name", quote(user))
	}
	if !agree(&h.User, user) {
		return fmt.Errorf("the user is given twice, as %s and %s", h.User, user)
	}
	return nil
}

const maxNameLength = 253 // as in DNS

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("the host name is missing")
	case isAddress(name) || isWord(name, ""):
		return nil
	case strings.Contains(name, "="):
		return fmt.Errorf("%s is not a host name: the name comes first, then a blank, as in n1 slots=4", quote(name))
	}
	return fmt.Errorf("%s is not a host name: it takes up to %d letters, digits, dots, dashes and underscores, and no dash first", quote(name), maxNameLength)
}

// isWord admits only text that ssh and srun cannot take for an option.
func isWord(text, alsoAllowed string) bool {
	forbidden := func(c rune) bool {
		plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '.' || c == '-' || c == '_'
		return !plain && !strings.ContainsRune(alsoAllowed, c)
	}
	return text != "" && len(text) <= maxNameLength && text[0] != '-' && !strings.ContainsFunc(text, forbidden)
}
