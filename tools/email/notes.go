package email

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sven/tools/whole"
)

// notes is a folder of small files that outlast a process, each for a while.
type notes struct {
	dir  string
	life time.Duration
}

func (n notes) path(key string) string {
	return filepath.Join(n.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// written gives the time of a note that still counts.
func (n notes) written(key string) (time.Time, bool) {
	info, err := os.Stat(n.path(key))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), time.Since(info.ModTime()) < n.life
}

// put also removes the notes that have had their time.
func (n notes) put(key string, data []byte) error {
	files, _ := os.ReadDir(n.dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > n.life {
			_ = os.Remove(filepath.Join(n.dir, file.Name())) // the next put tries again
		}
	}
	return whole.WritePrivate(n.path(key), data)
}
