package checkpoint

import (
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxAge       = 30 * 24 * time.Hour
	maxStoreSize = 5 << 30
	pruneEvery   = 6 * time.Hour
)

// Erase removes a conversation's checkpoints and all content that only they kept.
// Close its History first.
func Erase(dir, conversation string) error {
	if _, err := os.Stat(filepath.Join(dir, formatVersion)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s, err := openStore(context.Background(), dir, unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer s.close()
	if err := os.RemoveAll(s.path(turnsDir, key(conversation))); err != nil {
		return err
	}
	return s.collect(func(_ holder, held frames, _ int64) bool {
		owner, _ := held.find(tagOwner)
		return owner.start().path != key(conversation)
	})
}

// Prune removes checkpoints that were older than 30 days at a time, and the oldest beyond
// 5 GiB. It does nothing if it ran lately or the store is in use.
func Prune(dir string, from time.Time) error {
	// Nothing writes to the lock file, so its time can say when Prune last ran.
	stamp, err := os.Stat(filepath.Join(dir, formatVersion, "lock"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(stamp.ModTime()).Abs() < pruneEvery {
		return nil
	}
	return prune(dir, from, maxStoreSize)
}

func prune(dir string, from time.Time, budget int64) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	s, err := openStore(ctx, dir, unix.LOCK_EX)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	} else if err != nil {
		return err
	}
	defer s.close()
	err = s.collect(func(h holder, _ frames, total int64) bool {
		return from.Sub(h.written) < maxAge && (total <= budget || strings.HasSuffix(h.path, journalSuffix))
	})
	if err != nil {
		return err
	}
	return os.Chtimes(s.lock.Name(), time.Time{}, time.Now())
}

// holder is a file that names content: a journal, a record, a stat cache or an inbox.
type holder struct {
	path    string
	written time.Time
}

// holders lists them, newest first.
func (s *store) holders() (all []holder, err error) {
	for _, dir := range []string{turnsDir, treesDir, inboxesDir} {
		err = errors.Join(err, filepath.Walk(s.path(dir), func(path string, info fs.FileInfo, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			} else if err == nil && !info.IsDir() && info.Size() > 0 {
				all = append(all, holder{path, info.ModTime()})
			}
			return err
		}))
	}
	slices.SortFunc(all, func(a, b holder) int { return b.written.Compare(a.written) })
	return all, err
}

// collect drops the holders that keep refuses, and then all content that no
// other names. total is the size of the store with this and all newer ones kept.
func (s *store) collect(keep func(h holder, held frames, total int64) bool) error {
	holders, err := s.holders()
	if err != nil {
		return err
	}
	live, total := map[sum]bool{}, int64(0)
	for _, h := range holders {
		held, err := readFrames(h.path)
		if err != nil {
			return err
		}
		var added []sum
		size := held.size
		for _, f := range held.all {
			for e := range f.list.all() {
				if e.hasContent() && !live[e.sum] {
					live[e.sum], added, size = true, append(added, e.sum), size+e.size
				}
			}
		}
		if keep(h, held, total+size) {
			total += size
			continue
		}
		for _, id := range added {
			delete(live, id)
		}
		if err := s.drop(h.path); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(s.path(tempDir)), s.sweepLoose(live), s.sweepPacks(live))
}

// drop leaves an empty record behind, which tells a pruned turn from one that changed nothing.
func (s *store) drop(path string) error {
	if dir := filepath.Base(filepath.Dir(path)); dir == treesDir || dir == inboxesDir {
		return os.Remove(path)
	}
	if err := os.Truncate(path, 0); err != nil {
		return err
	}
	return os.Rename(path, strings.TrimSuffix(path, journalSuffix))
}

func (s *store) sweepLoose(live map[sum]bool) error {
	names, err := os.ReadDir(s.path(objectsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, name := range names {
		if id, _ := hex.DecodeString(name.Name()); len(id) != len(sum{}) || !live[sum(id)] {
			err = errors.Join(err, os.Remove(s.path(objectsDir, name.Name())))
		}
	}
	return err
}

// sweepPacks rewrites each pack that holds dead content, one at a time, so that it needs little free space.
func (s *store) sweepPacks(live map[sum]bool) (err error) {
	packs := s.listPacks()
	s.packs = nil
	for _, p := range packs {
		var keep []span
		for i := range p.count() {
			if id, at := p.row(i); live[id] {
				keep = append(keep, at)
			}
		}
		if len(keep) == 0 || len(keep) < p.count() {
			err = errors.Join(err, s.repack(p, keep))
		}
		p.close() // frees its space
	}
	return err
}

func (s *store) repack(p pack, keep []span) error {
	for _, at := range keep {
		if _, err := s.pack(at.in(p.file)); err != nil {
			return err
		}
	}
	if err := s.seal(); err != nil {
		return err
	}
	return os.Remove(p.file.Name())
}
