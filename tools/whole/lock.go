package whole

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock keeps other processes out of a change that has several steps, and waits for them for as long as it takes.
// It makes the file and its folder, for the user alone.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	held := flock.New(path)
	return func() { _ = held.Close() }, held.Lock()
}

// LockWithin is Lock with a limit on the wait. It takes the folder itself if name is empty.
func LockWithin(ctx context.Context, patience time.Duration, dir, name string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	flag := os.O_RDONLY
	if name != "" {
		flag |= os.O_CREATE
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("another sven is holding it; end that one, or try again"))
	defer cancel()
	held := flock.New(filepath.Join(dir, name), flock.SetFlag(flag))
	if _, err := held.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", dir, cmp.Or(context.Cause(ctx), err))
	}
	return func() { _ = held.Close() }, nil
}
