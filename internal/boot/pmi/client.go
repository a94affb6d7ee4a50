// Package pmi is a client of PMI-1, the protocol by which Slurm, Hydra and Flux
// tell a process its rank and let the processes of a job exchange a few values.
//
// A server answers one request at a time, and Slurm takes each with a single
// read, so requests are written whole and never overlap.
package pmi

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// ErrRefused marks an error that the server reported, such as for a missing key.
var ErrRefused = errors.New("the launcher refused")

var errClosed = errors.New("the connection to the launcher is closed")

// Client is a connection to a PMI-1 server. It is safe for concurrent use.
type Client struct {
	Rank, Size int
	Program    int // which of the job's programs this process runs

	conn      io.ReadWriteCloser
	space     string // the job's name for its values
	pieceSize int
	bridged   bool // to PMIx, where each rank has its own keys

	turn    chan struct{} // full from a request until its reply
	replies chan message
	ending  sync.Once
	ended   chan struct{}
	cause   error // of the end
}

func newClient(conn io.ReadWriteCloser) *Client {
	c := &Client{conn: conn, turn: make(chan struct{}, 1), replies: make(chan message), ended: make(chan struct{})}
	go c.read()
	return c
}

func (c *Client) read() {
	lines := bufio.NewScanner(c.conn)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		m, err := parseMessage(lines.Text())
		if err != nil {
			c.end(err)
			return
		}
		select {
		case c.replies <- m:
		case <-c.ended:
			return
		}
	}
	c.end(fmt.Errorf("lost the launcher: %w", cmp.Or(lines.Err(), io.EOF)))
}

func (c *Client) end(cause error) {
	c.ending.Do(func() {
		c.cause = cause
		close(c.ended)
		c.conn.Close()
	})
}

// Ended is closed once the connection is, from either side.
func (c *Client) Ended() <-chan struct{} { return c.ended }

// JobName returns the launcher's name for the job, which all its processes share.
func (c *Client) JobName() string { return c.space }

// call sends a request and returns its reply, which must be the given command.
func (c *Client) call(ctx context.Context, request, command string) (message, error) {
	if err := c.send(ctx, request); err != nil {
		return nil, err
	}
	reply, err := c.receive(ctx, command)
	if err != nil && ctx.Err() != nil {
		go func() { // so that the late reply is not taken for that of the next request
			_, _ = c.receive(context.Background(), command)
			<-c.turn
		}()
		return nil, err
	}
	<-c.turn
	return reply, err
}

// send takes the turn and writes a request. The caller gives the turn back.
func (c *Client) send(ctx context.Context, request string) error {
	select {
	case c.turn <- struct{}{}:
	case <-c.ended:
		return c.cause
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, err := io.WriteString(c.conn, request+"\n"); err != nil {
		c.end(fmt.Errorf("lost the launcher: %w", err))
		return c.cause
	}
	return nil
}

func (c *Client) receive(ctx context.Context, command string) (message, error) {
	select {
	case reply := <-c.replies:
		if reply["cmd"] == command {
			return reply, nil
		}
		c.end(fmt.Errorf("the launcher sent %.40q in place of %s", reply["cmd"], command))
		return nil, c.cause
	case <-c.ended:
		return nil, c.cause
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ask is call for a request that the server may refuse.
func (c *Client) ask(ctx context.Context, request, command string) (message, error) {
	reply, err := c.call(ctx, request, command)
	if err != nil {
		return nil, err
	}
	return reply, reply.refusal()
}

// Barrier waits for all processes. What they put before it can be read after it.
func (c *Client) Barrier(ctx context.Context) error {
	_, err := c.ask(ctx, "cmd=barrier_in", "barrier_out")
	return err
}

// Abort asks the launcher to end the job. It waits for a request under way
// until ctx ends, and then goes ahead, since that may be a barrier.
func (c *Client) Abort(ctx context.Context, status int) {
	request := fmt.Sprint("cmd=abort exitcode=", status)
	if c.send(ctx, request) != nil {
		_, _ = io.WriteString(c.conn, request+"\n") // a launcher that is gone has no job to end
	}
	if c.bridged { // it ends once the launcher has heard, which must come before this process's exit
		select {
		case <-c.ended:
		case <-ctx.Done():
		}
	}
}

// Finalize tells the launcher that this process is done, and closes the connection.
func (c *Client) Finalize(ctx context.Context) error {
	defer c.Close()
	_, err := c.ask(ctx, "cmd=finalize", "finalize_ack")
	return err
}

// Close drops the connection without a word.
func (c *Client) Close() { c.end(errClosed) }
