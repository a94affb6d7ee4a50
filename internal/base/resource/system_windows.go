package resource

import "golang.org/x/sys/windows"

const (
	errnoRefused       = windows.WSAECONNREFUSED
	errnoNoDescriptors = windows.WSAEMFILE
)

// descriptorLimit is the number of handles that a process may have.
func descriptorLimit() int { return 1 << 24 }
