package resource

import "golang.org/x/sys/windows"

const (
	errnoRefused       = windows.WSAECONNREFUSED
	errnoNoDescriptors = windows.WSAEMFILE
)

// DescriptorLimit is the number of handles that a process may have.
func DescriptorLimit() int { return 1 << 24 }
