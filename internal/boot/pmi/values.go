package pmi

import (
	"context"
	"encoding/base64"
	"fmt"
)

// A value travels in base64, in pieces that every server takes: Slurm ends a
// value at a blank and a request at 1024 bytes. Each piece opens with a mark.
const (
	markMore = "M"
	markLast = "L"
	maxPiece = 512
	minValue = 64
)

// MaxValue is the longest value, in bytes.
const MaxValue = 48 << 10

var encoding = base64.RawURLEncoding

// Put stores any bytes under a key, a short word that no process has used before.
func (c *Client) Put(ctx context.Context, key string, value []byte) error {
	if len(value) > MaxValue {
		return fmt.Errorf("put %s: %d bytes are more than %d", key, len(value), MaxValue)
	}
	text := encoding.EncodeToString(value)
	for i, mark := 0, markMore; mark == markMore; i++ {
		n := min(len(text), c.pieceSize)
		if n == len(text) {
			mark = markLast
		}
		request := fmt.Sprintf("cmd=put kvsname=%s key=%s.%d value=%s%s", c.space, key, i, mark, text[:n])
		if _, err := c.ask(ctx, request, "put_result"); err != nil {
			return fmt.Errorf("put %s: %w", key, err)
		}
		text = text[n:]
	}
	return nil
}

// Get returns what a rank put before the barrier.
func (c *Client) Get(ctx context.Context, owner int, key string) ([]byte, error) {
	var text []byte
	whose := ""
	if c.bridged {
		whose = fmt.Sprint(" owner=", owner)
	}
	for i := 0; len(text) <= encoding.EncodedLen(MaxValue); i++ {
		piece, err := c.getText(ctx, fmt.Sprint(key, ".", i, whose))
		if err != nil {
			return nil, fmt.Errorf("get %s: %w", key, err)
		}
		if piece != "" && piece[:1] == markLast {
			if value, err := encoding.AppendDecode(nil, append(text, piece[1:]...)); err == nil {
				return value, nil
			}
		}
		if len(piece) < 2 || piece[:1] != markMore {
			break
		}
		text = append(text, piece[1:]...)
	}
	return nil, fmt.Errorf("get %s: the launcher returned a damaged value", key)
}

func (c *Client) getText(ctx context.Context, key string) (string, error) {
	reply, err := c.ask(ctx, fmt.Sprintf("cmd=get kvsname=%s key=%s", c.space, key), "get_result")
	return reply["value"], err
}
