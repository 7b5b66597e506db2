package knowledge

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"sven/index/gitdir"
	"sven/tools/whole"
)

const maxRemembered = 8 << 20

// remembered is the drift that earlier checks found in one state of the history.
type remembered struct {
	History string `json:"history"`
	// Drifts is by Document.question.
	Drifts map[string]Drift `json:"drifts"`
}

// question is all that a document's drift depends on, beside the history.
func (d Document) question() string { return fmt.Sprintf("%q %s %q", d.Name, d.Updated, d.Files) }

// historyNow names the history as git would read it, or is empty if only git can tell.
func (f Folder) historyNow() string {
	dir := gitdir.Of(f.Root)
	if dir == "" || f.CacheDir == "" {
		return ""
	}
	_, commit := gitdir.Head(dir)
	if commit == "" {
		return ""
	}
	return fmt.Sprintf("%s %x", commit, sha256.Sum256([]byte(gitdir.Text(gitdir.Common(dir), "shallow"))))
}

func (f Folder) cachePath() string {
	return filepath.Join(f.CacheDir, fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(f.Root))))
}

func (f Folder) recall() remembered {
	var stored remembered
	history := f.historyNow()
	if history != "" {
		data, _ := whole.Read(f.cachePath(), maxRemembered) // then git is asked
		if json.Unmarshal(data, &stored) == nil && stored.History == history && stored.Drifts != nil {
			return stored
		}
	}
	return remembered{history, map[string]Drift{}}
}

// remember keeps nothing if a commit came while git was reading.
func (f Folder) remember(found remembered) {
	if found.History == "" || found.History != f.historyNow() {
		return
	}
	if data, err := json.Marshal(found); err == nil && len(data) <= maxRemembered {
		_ = whole.WritePrivate(f.cachePath(), data) // then git is asked again
	}
}
