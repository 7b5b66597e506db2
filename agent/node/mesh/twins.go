package mesh

import (
	"context"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"
)

const twins = "two machines run with its key, so work could go to the wrong one; " +
	"on the copy, delete the file of swarm.keypair_path, and list the new id"

// rivals gives the links, if they seem to lead to more than one running node. It needs c.mu.
func (c *contact) rivals() (links []network.Conn) {
	runs := map[string]bool{}
	for link, run := range c.links {
		if run != "" && !link.IsClosed() {
			links, runs[run] = append(links, link), true
		}
	}
	if len(runs) < 2 {
		return nil
	}
	return links
}

// hasTwin tells a copied key from a restart, after which the link to the old process is dead but may not show it yet.
func (c *contact) hasTwin(ctx context.Context) bool {
	suspects := func() []network.Conn {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.rivals()
	}
	links := suspects()
	if links == nil {
		return false
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var probes sync.WaitGroup
	for _, link := range links {
		probes.Go(func() {
			if stream, err := openOn(limited, link, helloProtocol); err == nil {
				_ = stream.Reset()
			} else if ctx.Err() == nil {
				_ = link.Close()
			}
		})
	}
	probes.Wait()
	return suspects() != nil
}
