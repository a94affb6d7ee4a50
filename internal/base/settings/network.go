package settings

import (
	"fmt"
	"net/netip"
	"path"
	"strconv"
	"strings"
	"unicode"
)

// Settings of the network.
var (
	Interfaces = define("interfaces", "list", "",
		"Network interfaces to use between hosts: names, patterns or subnets, as in eth0,ib*,10.1.0.0/16. A leading ^ leaves one out. Empty means all.",
		parseInterfaces)
	Ports = define("ports", "range", "",
		"TCP ports to listen on, as in 50000-50100. A host needs one for each process. Empty lets the system choose.",
		parsePorts)
	Advertise = define("advertise", "list", "",
		"More IP addresses at which other hosts reach this one, such as its public address behind NAT.",
		parseAddresses)
	Encrypt = defineBool("encrypt", "false",
		"Encrypt TCP connections with TLS 1.3.")
	TCPPeers = define("tcp-peers", "number", "1024",
		"How many processes a process stays connected to over TCP, and no more than half of ulimit -n. Beyond that it closes the least recently used connections, and opens them again when needed.",
		parseTCPPeers)
	GatewayMemory = defineSize("gateway-memory", "48MiB",
		"Memory in which a gateway holds data on its way. One stream gets up to half, which should exceed a link's rate times its round trip.")
	HostTimeout = defineDuration("host-timeout", "20s",
		"How long a host may be unreachable before it counts as dead. 0 waits for ever.")
)

// MinTCPPeers is the least value of TCPPeers.
const MinTCPPeers = 4

func parseTCPPeers(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < MinTCPPeers {
		return 0, fmt.Errorf("%q is not a whole number of %d or more", text, MinTCPPeers)
	}
	return count, nil
}

// An InterfaceRule selects addresses by their interface's name or by subnet.
type InterfaceRule struct {
	Pattern string // as typed; for path.Match unless Subnet is valid
	Subnet  netip.Prefix
	Exclude bool
}

// PortRange is the ports from First to Last. The zero value means any port.
type PortRange struct{ First, Last uint16 }

func listItems(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func parseInterfaces(text string) (rules []InterfaceRule, _ error) {
	for _, item := range listItems(text) {
		var rule InterfaceRule
		var err error
		rule.Pattern, rule.Exclude = strings.CutPrefix(strings.TrimSpace(item), "^")
		if ip, notIP := netip.ParseAddr(rule.Pattern); notIP == nil {
			rule.Subnet = netip.PrefixFrom(ip, ip.BitLen())
		} else if strings.Contains(rule.Pattern, "/") {
			rule.Subnet, err = netip.ParsePrefix(rule.Pattern)
		} else {
			_, err = path.Match(rule.Pattern, "")
		}
		if err != nil || rule.Pattern == "" {
			return nil, fmt.Errorf("%q is not an interface such as eth0, a pattern such as ib* or a subnet such as 10.1.0.0/16", item)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parsePorts(text string) (PortRange, error) {
	if text == "" {
		return PortRange{}, nil
	}
	from, to, isRange := strings.Cut(strings.ReplaceAll(text, ":", "-"), "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
	if firstErr != nil || lastErr != nil || first == 0 || last < first {
		return PortRange{}, fmt.Errorf("%q is not a range of ports from 1 to 65535, such as 50000-50100", text)
	}
	return PortRange{uint16(first), uint16(last)}, nil
}

func parseAddresses(text string) (addresses []netip.Addr, _ error) {
	for _, item := range listItems(text) {
		ip, err := netip.ParseAddr(strings.TrimFunc(item, func(r rune) bool { return unicode.IsSpace(r) || r == '[' || r == ']' }))
		if err != nil || ip.IsUnspecified() || ip.Zone() != "" {
			return nil, fmt.Errorf("%q is not an IP address of a host", item)
		}
		addresses = append(addresses, ip.Unmap())
	}
	return addresses, nil
}
