package team

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"sven/agent/node/presence"
	"sven/agent/store"
)

// A life is a file that a member's process keeps locked. The system frees it however that process ends.
const lives, bells = "lives", "bells"

func (b *Board) newLife() (name string, lock *os.File, err error) {
	name = rand.Text()
	if lock, err = b.openFile(lives, name, 0); err != nil {
		return "", nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", nil, errors.Join(err, lock.Close())
	}
	return name, lock, nil
}

// ended reports whether a life is over. Without unix.LOCK_NB it waits until it is.
func (b *Board) ended(life string, flags int) bool {
	file, err := os.Open(b.path(lives, life))
	if err != nil {
		return errors.Is(err, os.ErrNotExist)
	}
	defer file.Close()
	for {
		if err := unix.Flock(int(file.Fd()), unix.LOCK_SH|flags); !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

func (b *Board) retire(life, reason string) error {
	if err := b.Store.RetireMember(b.ID, life, reason, now()); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(b.path(lives, life)), os.RemoveAll(b.path(bells, life)))
}

// ring wakes all who listen to the board.
func (b *Board) ring() {
	listeners, _ := os.ReadDir(b.path(bells)) // there is no folder before the first
	for _, listener := range listeners {
		presence.Ring(b.path(bells, listener.Name()))
	}
}

// longestLease is the most that lease_secs can be. One that ends later is from before the machine restarted.
const longestLease = 24 * time.Hour

// roll is who lives and what they hold.
type roll struct {
	members []store.Member
	held    []store.TeamTask
}

// rollCall takes their tasks from the dead, and from those whose lease has ended. Whoever looks at the board does so first.
func (b *Board) rollCall() (r roll, err error) {
	for changed := false; ; changed = true {
		if r.members, err = b.Store.Members(b.ID); err != nil {
			return r, err
		}
		if r.held, err = b.Store.TasksInProgress(b.ID); err != nil {
			return r, err
		}
		moment := uptime()
		furthest := moment + longestLease.Microseconds()
		if at := slices.IndexFunc(r.members, func(m store.Member) bool { return m.Life != "" && b.ended(m.Life, unix.LOCK_NB) }); at >= 0 {
			err = b.retire(r.members[at].Life, "died")
		} else if slices.ContainsFunc(r.held, func(task store.TeamTask) bool { return task.Lease <= moment || task.Lease > furthest }) {
			err = b.Store.ExpireLeases(b.ID, now(), moment, furthest)
		} else {
			if changed {
				b.ring()
			}
			return r, nil
		}
		if err != nil {
			return r, err
		}
	}
}

// ear hears of every change to a board.
type ear struct {
	*Board
	name  string
	bell  *presence.Node
	rings <-chan struct{}
}

func (b *Board) listen(name string) (*ear, error) {
	bell, err := presence.Hold(b.path(bells, name))
	if err != nil {
		return nil, err
	}
	return &ear{b, name, bell, bell.Rings()}, nil
}

func (e *ear) close() {
	e.bell.Release()
	_ = os.RemoveAll(e.path(bells, e.name)) // a bell that is left rings for nobody
}

// await returns when the board may differ from r: at a ring, a death, the end of a lease, or after patience.
func (e *ear) await(ctx context.Context, r roll, patience time.Duration) {
	for _, member := range r.members {
		if member.Life == "" || member.Life == e.name {
			continue
		}
		if _, already := e.watched.LoadOrStore(member.Life, true); !already {
			go func() { // the wait cannot be cancelled, and ends with that member
				if e.ended(member.Life, 0) {
					e.ring()
				}
			}()
		}
	}
	for _, task := range r.held {
		patience = min(patience, time.Duration(task.Lease-uptime())*time.Microsecond)
	}
	select {
	case <-ctx.Done():
	case <-e.rings:
	case <-time.After(patience):
	}
}

// follow calls look now, after each change, and at least every so often, until it is done or ctx ends.
func (b *Board) follow(ctx context.Context, every time.Duration, look func(roll) (done bool, err error)) error {
	e, err := b.listen(rand.Text())
	if err != nil {
		return err
	}
	defer e.close()
	for ctx.Err() == nil {
		r, err := b.rollCall()
		if err != nil {
			return err
		}
		if done, err := look(r); done || err != nil {
			return err
		}
		e.await(ctx, r, every)
	}
	return ctx.Err()
}
