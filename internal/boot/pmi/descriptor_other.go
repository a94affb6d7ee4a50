//go:build !unix

package pmi

import (
	"errors"
	"net"
)

func isInherited(int) bool { return false }

func inherit(int, int) (net.Conn, error) {
	return nil, errors.New("this system does not pass descriptors; the launcher must offer PMI_PORT")
}
