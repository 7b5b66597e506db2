package whole

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Save is os.WriteFile, but a failure, such as of a full disk, leaves the file as it was.
func Save(path string, data []byte, mode fs.FileMode) error {
	info, err := os.Stat(path)
	if err != nil {
		if _, err := os.Lstat(path); err != nil {
			return Replace(path, data, mode)
		}
	}
	// A pipe, a device or a link to nothing has no content to lose.
	if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/") {
		return os.WriteFile(path, data, mode)
	}
	if err := unix.Access(path, unix.W_OK); err != nil { // which a rename would not notice
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return Replace(path, data, mode)
}

// Replace gives a user's file new content, or leaves it as it was. It keeps the file's owner, mode, attributes and hard
// links; the mode is for a new file. The path must not be a symbolic link.
func Replace(path string, data []byte, mode fs.FileMode) error {
	old, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return renameOver(path, data, mode, nil)
	case err != nil:
		return err
	case old.Sys().(*syscall.Stat_t).Nlink > 1:
		return Overwrite(path, data)
	}
	err = renameOver(path, data, 0o600, old)
	// No equal file can take its place if the folder is closed to us, the
	// owner is someone else, or the file is a mount point.
	for _, obstacle := range []error{fs.ErrPermission, errors.ErrUnsupported, syscall.EBUSY, syscall.EROFS, syscall.EINVAL} {
		if errors.Is(err, obstacle) {
			return Overwrite(path, data)
		}
	}
	return err
}

func renameOver(path string, data []byte, mode fs.FileMode, old fs.FileInfo) error {
	temp, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".sven-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err == nil && old != nil {
		// Syncing keeps a power cut from leaving an empty file where the old one was.
		err = errors.Join(copyAttributes(temp, path, old), temp.Sync())
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: failure.Op, Path: path, Err: failure.Err} // the user knows of no temporary file
	}
	return err
}

func copyAttributes(to *os.File, from string, old fs.FileInfo) error {
	owner := old.Sys().(*syscall.Stat_t)
	if err := to.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
		return err
	}
	names, err := sized(func(into []byte) (int, error) { return unix.Listxattr(from, into) })
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		value, err := sized(func(into []byte) (int, error) { return unix.Getxattr(from, name, into) })
		if err == nil {
			err = unix.Setxattr(to.Name(), name, value, 0)
		}
		if err != nil {
			return err
		}
	}
	return to.Chmod(old.Mode())
}

// sized makes a system call twice: for the size of its answer, and for the answer.
func sized(call func(into []byte) (int, error)) ([]byte, error) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	answer := make([]byte, size)
	size, err = call(answer)
	return answer[:max(0, size)], err
}

// Overwrite keeps the file's identity. It grows the file first, so that a full
// disk shows before any old byte is touched.
func Overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	shared := min(size, int64(len(data)))
	old := make([]byte, shared)
	if _, err := file.ReadAt(old, 0); err != nil {
		return err
	}
	if _, err = file.Write(data[shared:]); err == nil {
		if _, err = file.WriteAt(data[:shared], 0); err != nil {
			_, _ = file.WriteAt(old, 0) // the first error is the one to report
		}
	}
	if err != nil {
		return errors.Join(err, file.Truncate(size))
	}
	return errors.Join(file.Truncate(int64(len(data))), file.Sync())
}
