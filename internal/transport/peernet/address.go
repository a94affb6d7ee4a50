package peernet

import (
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// maxIPs keeps the text of an Address within MaxAddressText.
const maxIPs = 12

// MaxAddressText is the greatest length of an Address as text.
const MaxAddressText = 600

// An Address says where a member listens.
type Address struct {
	Port uint16
	IPs  []IP
}

// IP is one address of a host.
type IP struct {
	netip.Addr
	Interface uint16 // equal for the addresses of one interface; 0 if unknown
}

// String returns the address as one word, such as "4711,10.0.0.1+2,fd00::1+2".
func (a Address) String() string {
	words := []string{strconv.Itoa(int(a.Port))}
	for _, ip := range a.IPs {
		words = append(words, fmt.Sprintf("%s+%d", ip.Addr, ip.Interface))
	}
	return strings.Join(words, ",")
}

// ParseAddress is the inverse of Address.String.
func ParseAddress(text string) (Address, error) {
	malformed := fmt.Errorf("%.80q is not the address of a Navette listener", text)
	words := strings.SplitN(text, ",", maxIPs+1)
	port, err := strconv.ParseUint(words[0], 10, 16)
	if err != nil || port == 0 || len(words) == 1 || len(text) > MaxAddressText {
		return Address{}, malformed
	}
	address := Address{Port: uint16(port)}
	for _, word := range words[1:] {
		ipText, indexText, _ := strings.Cut(word, "+")
		ip, ipErr := netip.ParseAddr(ipText)
		index, indexErr := strconv.ParseUint(indexText, 10, 16)
		if ipErr != nil || indexErr != nil || ip.Zone() != "" {
			return Address{}, malformed
		}
		address.IPs = append(address.IPs, IP{ip, uint16(index)})
	}
	return address, nil
}

// localIP is an address of this host.
type localIP struct {
	IP
	subnet netip.Prefix
	name   string // of the interface
}

// localIPs lists the addresses of the interfaces that are up, but for
// link-local IPv6 ones, which mean nothing without a zone.
func localIPs() (ips []localIP, _ error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return unnamedIPs(err)
	}
	for i, device := range interfaces {
		if device.Flags&net.FlagUp == 0 {
			continue
		}
		addresses, _ := device.Addrs() // it may have been removed meanwhile
		for _, address := range addresses {
			subnet, err := netip.ParsePrefix(address.String())
			if ip := subnet.Addr(); err == nil && (ip.Is4() || !ip.IsLinkLocalUnicast()) {
				ips = append(ips, localIP{IP{ip, uint16(i + 1)}, subnet, device.Name})
			}
		}
	}
	return ips, nil
}

// unnamedIPs lists addresses where the interfaces cannot be listed, as for
// s390x under qemu-user, which garbles their attributes.
func unnamedIPs(cause error) (ips []localIP, _ error) {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return nil, fmt.Errorf("cannot list the network interfaces: %w", cause)
	}
	for _, address := range addresses {
		subnet, err := netip.ParsePrefix(address.String())
		if ip := subnet.Addr(); err == nil && (ip.Is4() || !ip.IsLinkLocalUnicast()) {
			ips = append(ips, localIP{IP: IP{Addr: ip}, subnet: subnet})
		}
	}
	return ips, nil
}

// choose returns the addresses that rules allow. Loopback counts only if it
// is asked for or is all there is.
func choose(ips []localIP, rules []settings.InterfaceRule) ([]IP, error) {
	includes := slices.ContainsFunc(rules, func(r settings.InterfaceRule) bool { return !r.Exclude })
	var chosen, loopback []IP
	for _, ip := range ips {
		switch {
		case matches(rules, ip, true), includes && !matches(rules, ip, false):
		case ip.IsLoopback():
			loopback = append(loopback, ip.IP)
		default:
			chosen = append(chosen, ip.IP)
		}
	}
	if includes || len(chosen) == 0 {
		chosen = append(chosen, loopback...)
	}
	if len(chosen) == 0 {
		var have []string
		for _, ip := range ips {
			have = append(have, ip.name+" "+ip.subnet.String())
		}
		return nil, fmt.Errorf("no network interface matches the setting interfaces; this host has %s", strings.Join(have, ", "))
	}
	return oneOfEachFirst(chosen), nil
}

func matches(rules []settings.InterfaceRule, ip localIP, exclude bool) bool {
	return slices.ContainsFunc(rules, func(r settings.InterfaceRule) bool {
		named, _ := path.Match(r.Pattern, ip.name)
		return r.Exclude == exclude && (named || r.Subnet.Contains(ip.Addr))
	})
}

// oneOfEachFirst orders ips so that cutting the list short drops spare
// addresses before it drops an interface.
func oneOfEachFirst(ips []IP) []IP {
	var first, spare []IP
	for _, ip := range ips {
		if slices.ContainsFunc(first, func(f IP) bool { return f.Interface == ip.Interface }) {
			spare = append(spare, ip)
		} else {
			first = append(first, ip)
		}
	}
	return append(first, spare...)
}

// ipOf returns the IP address of one end of a TCP connection.
func ipOf(end net.Addr) netip.Addr { return end.(*net.TCPAddr).AddrPort().Addr().Unmap() }

// InterfaceOf returns the number that a gives to the interface of c's local
// end, or 0 if a does not list it.
func (a Address) InterfaceOf(c *Conn) uint16 {
	local := ipOf(c.LocalAddr())
	if i := slices.IndexFunc(a.IPs, func(ip IP) bool { return ip.Addr == local }); i >= 0 {
		return a.IPs[i].Interface
	}
	return 0
}

// RemoteIP returns the address that the other end appears to have.
func (c *Conn) RemoteIP() netip.Addr { return ipOf(c.RemoteAddr()) }
