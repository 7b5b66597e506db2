package whole

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Why Read refuses a file.
var (
	ErrNotRegular = errors.New("it is not a regular file")
	ErrTooLarge   = errors.New("it is over the limit")
)

// Read gives all of a regular file of at most limit bytes, a whole number of MiB, and so waits for no pipe.
// An error leaves the path for the caller to name.
func Read(path string, limit int64) (data []byte, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = ErrNotRegular
	case info.Size() > limit:
		err = fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)
	default:
		data, err = os.ReadFile(path)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return data, err
}
