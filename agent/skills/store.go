package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"

	"sven/agent/frontmatter"
	"sven/tools/permission"
	"sven/tools/whole"
)

const (
	usageFile  = ".usage.json"
	archiveDir = ".archive"
)

// Store is sven's own skills folder, the only one that it writes to. Any number of processes may share it.
type Store struct {
	// ConfigDir holds the folder.
	ConfigDir string
	Places    *permission.Places
}

// Usage is what the usage file says of a skill. Times are seconds since the epoch.
type Usage struct {
	CreatedBy      string  `json:"created_by,omitzero"`
	State          string  `json:"state"`
	Pinned         bool    `json:"pinned"`
	UseCount       int     `json:"use_count"`
	PatchCount     int     `json:"patch_count"`
	CreatedAt      float64 `json:"created_at,omitzero"`
	LastUsedAt     float64 `json:"last_used_at,omitzero"`
	LastPatchedAt  float64 `json:"last_patched_at,omitzero"`
	LastActivityAt float64 `json:"last_activity_at,omitzero"`
	ArchivedAt     float64 `json:"archived_at,omitzero"`
	ArchivePath    string  `json:"archive_path,omitzero"`
	// Other keeps the members that sven does not know.
	Other map[string]jsontext.Value `json:",embed"`
}

// LastActive is when the skill was last made, used or changed.
func (u Usage) LastActive() time.Time {
	return time.Unix(int64(max(u.CreatedAt, u.LastUsedAt, u.LastPatchedAt, u.LastActivityAt)), 0)
}

func (u Usage) learnt() bool { return u.CreatedBy == string(Learnt) }

func now() float64 { return float64(time.Now().Unix()) }

// ledger is the usage file, by skill.
type ledger map[string]Usage

func (l ledger) change(name string, change func(*Usage)) {
	usage := l[name]
	usage.State = cmp.Or(usage.State, "active")
	change(&usage)
	l[name] = usage
}

func (s Store) path(within ...string) string {
	return filepath.Join(s.ConfigDir, string(skillKind), filepath.Join(within...))
}

// entries lists the skills in the folder, or in a folder of it. Broken ones are among them.
func (s Store) entries(within ...string) []*Entry {
	return shelf{dir: s.path(within...), origin: User, byName: true, own: true}.scan(skillKind, s.Places)
}

// text reads one of the store's own records. One that is absent is empty.
func (s Store) text(name string) (string, error) {
	data, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	text, isText := frontmatter.Decode(data)
	if !isText {
		return "", fmt.Errorf("%s is damaged: it is not text; delete it to start afresh", s.path(name))
	}
	return strings.TrimSpace(text), err
}

func (s Store) usage() (ledger, error) {
	text, err := s.text(usageFile)
	if err != nil {
		return nil, err
	}
	usage := ledger{}
	if text != "" && text != "null" {
		if err := json.Unmarshal([]byte(text), &usage); err != nil {
			return nil, fmt.Errorf("%s is damaged (%w); mend it, or delete it to start afresh", s.path(usageFile), err)
		}
	}
	return usage, nil
}

// update runs work with the folder to itself, and saves what that did to the ledger, even before a failure.
func (s Store) update(work func(ledger) error) error {
	unlock, err := whole.Lock(s.path(".lock"))
	if err != nil {
		return err
	}
	defer unlock()
	usage, err := s.usage()
	if err != nil {
		return err
	}
	failure := work(usage)
	if len(usage) == 0 {
		return failure
	}
	data, err := json.Marshal(usage, json.Deterministic(true), jsontext.WithIndent("  "))
	if err == nil {
		err = write(s.path(usageFile), string(data)+"\n")
	}
	return cmp.Or(failure, err)
}

// writable refuses a path in the folder that a link leads away from, or that is named as credentials are.
func (s Store) writable(within string) error {
	switch resolved, secret := s.Places.Locate(s.path(within)); {
	case resolved != filepath.Join(permission.Resolve(s.path()), within):
		return fmt.Errorf("%s is reached through a symbolic link, which sven does not write through; change %s itself", s.path(within), resolved)
	case secret && s.hidden():
		return fmt.Errorf("%s is in a folder that sven keeps from its tools; XDG_CONFIG_HOME and XDG_DATA_HOME must differ", s.path())
	case secret:
		return fmt.Errorf("%s is named as credential files are; choose another name", within)
	}
	return nil
}

func (s Store) hidden() bool {
	_, secret := s.Places.Locate(s.path())
	return secret
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// move renames a skill's folder within the store, and removes a category that it leaves empty.
func (s Store) move(from, to string) error {
	if err := cmp.Or(s.writable(from), s.writable(to)); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.path(to)), 0o700); err != nil {
		return err
	}
	if err := os.Rename(s.path(from), s.path(to)); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(s.path(from))) // which fails while it holds anything
	return nil
}
