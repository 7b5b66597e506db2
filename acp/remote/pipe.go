package remote

import (
	"context"
	"io"
)

// Pipe passes bytes between a client and the node, until either ends.
func Pipe(ctx context.Context, in io.Reader, out io.Writer, link *Link) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lost := make(chan error, 1)
	go func() { _, _ = io.Copy(link, in); stop() }() // a read of standard input cannot be interrupted
	go func() { _, err := io.Copy(out, link); lost <- err }()
	select {
	case <-ctx.Done():
		if link.life.Err() == nil {
			return nil
		}
	case err := <-lost:
		if err != nil {
			return nil // it is the client that has gone
		}
	}
	return link.lost("attach again")
}
