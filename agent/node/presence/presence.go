// Package presence lets other processes find the one node that works on a data folder, and wake it.
package presence

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"sven/tools/chans"
)

// errTaken means that another node holds the folder.
var errTaken = errors.New("a node is already running; see `sven node status`, or end it with `sven node stop`")

// The bell is a named pipe. It has a reader exactly as long as the node lives, however that ends.
func bellPath(dir string) string { return filepath.Join(dir, "node.bell") }

// Node is the running node's hold on its folder.
type Node struct {
	lock    *flock.Flock
	bell    *os.File
	reading sync.WaitGroup

	mu        sync.Mutex
	listeners []chan struct{}
}

// Hold makes this process the node of a data folder.
func Hold(dir string) (*Node, error) {
	const unwritable = "the node cannot use its data folder: %w; make it writable, or point XDG_DATA_HOME at a folder that is"
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf(unwritable, err)
	}
	n := &Node{lock: flock.New(filepath.Join(dir, "node.lock"))}
	locked, err := n.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf(unwritable, err)
	}
	if !locked {
		return nil, errTaken
	}
	if err = unix.Mkfifo(bellPath(dir), 0o600); err == nil || errors.Is(err, os.ErrExist) {
		n.bell, err = os.OpenFile(bellPath(dir), os.O_RDWR, 0) // as a writer too, or each ring would end the input
	}
	if err != nil {
		_ = n.lock.Close()
		return nil, fmt.Errorf("cannot make %s: %w", bellPath(dir), err)
	}
	n.reading.Go(func() { _, _ = io.Copy(relay{n}, n.bell) })
	return n, nil
}

// Rings returns a channel that gets a value after each Ring. Rings that come close together count as one.
func (n *Node) Rings() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	rings := make(chan struct{}, 1)
	n.listeners = append(n.listeners, rings)
	return rings
}

type relay struct{ *Node }

func (r relay) Write(rings []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, listener := range r.listeners {
		chans.Ring(listener)
	}
	return len(rings), nil
}

// Release gives the folder up.
func (n *Node) Release() {
	_ = n.bell.Close()
	Ring(filepath.Dir(n.bell.Name())) // on macOS, closing does not end a read of a named pipe
	n.reading.Wait()
	_ = n.lock.Close()
}

// Ring tells the node that the database holds new work for it, and reports whether one is running.
func Ring(dir string) (running bool) {
	bell, err := unix.Open(bellPath(dir), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(bell)
	_, _ = unix.Write(bell, []byte{0}) // a full pipe has rings enough
	return true
}
