package pmi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"strconv"
)

// Offered reports whether the environment names a server.
func Offered(getenv func(string) string) bool {
	return getenv("PMI_FD") != "" || getenv("PMI_PORT") != ""
}

// Inherited reports whether this process has the descriptor PMI_FD, and nobody has taken it.
func Inherited(getenv func(string) string) bool {
	fd, err := strconv.Atoi(getenv("PMI_FD"))
	return err == nil && isInherited(fd)
}

// ErrTaken means that an ancestor of this process has joined the job itself.
var ErrTaken = errors.New("the process that started this one has taken its place in the job")

// Connect opens the inherited descriptor PMI_FD, or else dials PMI_PORT.
func Connect(ctx context.Context, getenv func(string) string) (*Client, error) {
	open := dialPort
	if getenv("PMI_FD") != "" {
		open = openDescriptor
	}
	c, err := open(ctx, getenv)
	if err != nil {
		return nil, err
	}
	if err := c.greet(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// ConnectBridge takes over a connection to the bridge of package pmix.
func ConnectBridge(ctx context.Context, conn net.Conn) (*Client, error) {
	c := newClient(conn)
	c.bridged = true
	err := c.identify(ctx, 0)
	if err == nil {
		err = c.greet(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func openDescriptor(_ context.Context, getenv func(string) string) (*Client, error) {
	numbers, err := readNumbers(getenv, "PMI_FD", "PMI_RANK", "PMI_SIZE")
	if err != nil {
		return nil, err
	}
	conn, err := inherit(numbers[0], numbers[1])
	if err != nil {
		return nil, fmt.Errorf("PMI_FD=%d: %w", numbers[0], err)
	}
	c := newClient(conn)
	c.Rank, c.Size = numbers[1], numbers[2]
	return c, nil
}

func dialPort(ctx context.Context, getenv func(string) string) (*Client, error) {
	id, err := readNumbers(getenv, "PMI_ID")
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", getenv("PMI_PORT"))
	if err != nil {
		return nil, fmt.Errorf("PMI_PORT: %w", err)
	}
	c := newClient(conn)
	if err := c.identify(ctx, id[0]); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// identify trades PMI_ID for the rank and size, which come as three lines of "set".
func (c *Client) identify(ctx context.Context, id int) error {
	if _, err := c.ask(ctx, fmt.Sprint("cmd=initack pmiid=", id), "initack"); err != nil {
		return err
	}
	all := message{}
	for range 3 {
		set, err := c.receive(ctx, "set")
		if err != nil {
			return err
		}
		maps.Copy(all, set)
	}
	var err error
	if c.Rank, err = all.number("rank"); err != nil {
		return err
	}
	c.Size, err = all.number("size")
	return err
}

func (c *Client) greet(ctx context.Context) error {
	if c.Rank < 0 || c.Rank >= c.Size {
		return fmt.Errorf("the launcher calls this process rank %d of %d", c.Rank, c.Size)
	}
	answers := message{}
	for _, step := range []struct{ request, reply, key string }{
		// Slurm matches this first line against a fixed pattern.
		{"cmd=init pmi_version=1 pmi_subversion=1", "response_to_init", "pmi_version"},
		{"cmd=get_maxes", "maxes", "vallen_max"},
		{"cmd=get_my_kvsname", "my_kvsname", "kvsname"},
		{"cmd=get_appnum", "appnum", "appnum"},
	} {
		reply, err := c.ask(ctx, step.request, step.reply)
		if err != nil {
			return fmt.Errorf("%s: %w", step.request, err)
		}
		answers[step.key] = reply[step.key]
	}
	longest, err := answers.number("vallen_max")
	if err != nil || longest < minValue {
		return fmt.Errorf("the launcher allows values of %.40q bytes, and %d are needed", answers["vallen_max"], minValue)
	}
	program, _ := answers.number("appnum") // Slurm has none
	c.space, c.pieceSize, c.Program = answers["kvsname"], min(longest-2, maxPiece), max(program, 0)
	return nil
}

func readNumbers(getenv func(string) string, variables ...string) ([]int, error) {
	var numbers []int
	for _, variable := range variables {
		n, err := strconv.ParseUint(getenv(variable), 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%s is %q, which is not a number", variable, getenv(variable))
		}
		numbers = append(numbers, int(n))
	}
	return numbers, nil
}
