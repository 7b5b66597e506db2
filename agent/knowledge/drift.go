package knowledge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sven/tools/neat"
	"sven/tools/permission"
)

const (
	// mergeDays is how long after its date a document's commit may land, and still count as the one that updated it.
	mergeDays  = 30
	namedFiles = 3
	// Past maxFolders, git lists every change sooner than it picks out theirs.
	maxFolders = 8
)

// errNoGit means that the project has no history to compare with.
var errNoGit = errors.New("the project is not a git repository, so drift cannot be checked")

// Drift is how a document stands to the commits since its date.
type Drift struct {
	// Changed lists the files that make it stale, the last changed first.
	Changed []string
	// Shallow is true if the clone's history ends too soon to show them all.
	Shallow bool
}

// Stale says which files have changed since a document's date.
func (d Document) Stale(drift Drift) string {
	names := neat.Some(drift.Changed, namedFiles)
	return fmt.Sprintf("%s may be out of date: %s changed since %s.", d.Path(), neat.Line(names), d.Updated)
}

// Remedy follows Stale, for the user.
const Remedy = "Check it against the code, set `updated` to today, and commit it."

type commit struct {
	// day is in the committer's own time zone, so that every machine agrees.
	day string
	// grafted is true where a shallow clone ends. Such a commit seems to add every file.
	grafted bool
	files   []string
}

// Check returns the drift of each document, by name, from at most one reading of the history.
func (f Folder) Check(ctx context.Context, documents []Document) (map[string]Drift, error) {
	documents = slices.DeleteFunc(slices.Clone(documents), func(d Document) bool { return !d.Tracked() })
	if len(documents) == 0 {
		return nil, nil
	}
	known := f.recall()
	if slices.ContainsFunc(documents, func(d Document) bool { _, found := known.Drifts[d.question()]; return !found }) {
		commits, err := f.history(ctx, documents)
		if err != nil {
			return nil, err
		}
		for _, d := range documents {
			known.Drifts[d.question()] = d.drift(commits)
		}
		f.remember(known)
	}
	drifts := map[string]Drift{}
	for _, d := range documents {
		drifts[d.Name] = known.Drifts[d.question()]
	}
	return drifts, ctx.Err()
}

// drift goes through commits, the newest first. A date cannot order the commits of its own day,
// so those count only if the document was committed before them on that day.
func (d Document) drift(commits []commit) (drift Drift) {
	updated, _ := time.Parse(time.DateOnly, d.Updated)
	lastMerge, own := updated.AddDate(0, 0, mergeDays).Format(time.DateOnly), d.Path()
	var sameDay []string
	committed, seen := false, map[string]bool{}
	for _, c := range commits {
		switch {
		case c.day < d.Updated:
		case c.grafted:
			drift.Shallow = drift.Shallow || c.day > d.Updated
		case c.day <= lastMerge && slices.Contains(c.files, own):
			if !committed {
				drift.Changed, committed = append(drift.Changed, sameDay...), true
			}
		default:
			list := &drift.Changed
			if c.day == d.Updated {
				list = &sameDay
			}
			for _, file := range c.files {
				if covers(d.specs, file) && !seen[file] && path.Dir(file) != Dir {
					*list, seen[file] = append(*list, file), true
				}
			}
		}
	}
	return drift
}

func (f Folder) history(ctx context.Context, documents []Document) ([]commit, error) {
	if _, err := os.Lstat(filepath.Join(f.Root, ".git")); err != nil {
		return nil, errNoGit
	}
	oldest, folders := documents[0].Updated, []string{":(literal)" + Dir + "/"}
	for _, d := range documents {
		oldest = min(oldest, d.Updated)
		for _, spec := range d.specs {
			if !spec.exclude {
				folders = append(folders, ":(literal)"+spec.prefix[:strings.LastIndex(spec.prefix, "/")+1])
			}
		}
	}
	slices.Sort(folders)
	if folders = slices.Compact(folders); folders[0] == ":(literal)" || len(folders) > maxFolders {
		folders = nil
	}
	since, _ := time.Parse(time.DateOnly, oldest)
	since = since.AddDate(0, 0, -1) // that day began earlier in the east
	output, err := permission.Git(f.Root, f.Places.Home)(ctx, append([]string{
		"log", "-z", "--name-only", "--format=%x00%cs %D", "--decorate-refs=refs/none", "--full-history", "--root",
		"--no-renames", "--no-follow", "--no-show-signature", "--no-color", "--no-ext-diff", "--no-textconv", fmt.Sprint("--max-age=", max(since.Unix(), 0)),
		"--ignore-missing", "HEAD", "--", // a new repository has no HEAD
	}, folders...)...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(failed.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("drift cannot be checked, because git failed: %w", err)
	}
	return parseLog(string(output)), nil
}

// parseLog reads fields that end in NUL. An empty one comes before each commit's own.
func parseLog(output string) (commits []commit) {
	for record := range strings.SplitSeq(output, "\x00\x00") {
		head, files, _ := strings.Cut(strings.Trim(record, "\x00"), "\x00\n")
		if day, marks, ok := strings.Cut(head, " "); ok {
			commits = append(commits, commit{day, strings.Contains(marks, "grafted"), strings.Split(files, "\x00")})
		}
	}
	return commits
}
