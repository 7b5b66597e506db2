package movein

import (
	"bytes"
	"crypto/md5" //nolint:gosec // the manifest's format
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/frontmatter"
	"sven/cmd/internal/config"
	"sven/index/pathname"
	"sven/tools/files"
	"sven/tools/permission"
	"sven/tools/whole"
)

const (
	usageFile  = ".usage.json"
	archiveDir = ".archive"
)

// skillsIn gives the SKILL.md of each skill, by its folder within dir, and the links that it did not follow.
func skillsIn(dir string) (skills map[string]string, links []string, err error) {
	skills = map[string]string{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name()[0] == '.' && path != "." && path != archiveDir:
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			links = append(links, path)
		case strings.EqualFold(entry.Name(), "SKILL.md") && filepath.Dir(path) != ".":
			skills[filepath.Dir(path)] = filepath.Join(dir, path)
		}
		return nil
	})
	return skills, links, err
}

func (m *Mover) akvanSkills(from string) {
	to := filepath.Join(m.Memory.ConfigDir, "skills")
	theirs, links, err := skillsIn(from)
	if !m.found("skills", err) {
		return
	}
	for _, link := range links {
		m.record("skills/"+link, leaving("it is a symbolic link"))
	}
	if !m.DryRun && len(theirs) > 0 {
		unlock, err := whole.Lock(filepath.Join(to, ".lock"))
		if !m.found("skills", err) {
			return
		}
		defer unlock()
	}
	own, _, _ := skillsIn(to)                                          // there may be no such folder yet
	listed, _ := os.ReadFile(filepath.Join(from, ".bundled_manifest")) // nor such a file
	manifest, _ := frontmatter.Decode(listed)
	arrived := map[string]string{}
	for _, place := range slices.Sorted(maps.Keys(theirs)) {
		if within(theirs, place) {
			continue // it comes with the skill that holds it
		}
		err := m.akvanSkill(theirs[place], place, own, manifest)
		if m.record("skill "+place, err); err == nil || errors.Is(err, config.ErrSame) {
			arrived[filepath.Base(place)] = place
		}
	}
	m.found("the skills' usage", m.akvanUsage(from, to, arrived))
}

func within(skills map[string]string, place string) bool {
	parent := filepath.Dir(place)
	return parent != "." && (skills[parent] != "" || within(skills, parent))
}

func (m *Mover) akvanSkill(file, place string, own map[string]string, manifest string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	name := filepath.Base(place)
	if strings.Contains(manifest, fmt.Sprintf("%s:%x", name, md5.Sum(text))) { //nolint:gosec // as above
		return leaving("it came with Akvan, and you have not changed it")
	}
	var outcome error
	for other, ownFile := range own { // in any category, or archived since
		if strings.EqualFold(filepath.Base(other), name) {
			if ownText, _ := os.ReadFile(ownFile); bytes.Equal(ownText, text) {
				return config.ErrSame
			}
			outcome = config.ErrTaken
		}
	}
	target := filepath.Join(m.Memory.ConfigDir, "skills", place)
	if pathname.Exists(target) {
		outcome = config.ErrTaken
	}
	if outcome != nil || m.DryRun {
		return outcome
	}
	return copyFolder(permission.Resolve(filepath.Dir(file)), target)
}

// copyFolder makes the target whole or not at all. It passes over links.
func copyFolder(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(to), ".import-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	err = fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return os.MkdirAll(filepath.Join(draft, path), 0o700)
		case info.Mode().IsRegular():
			return copyFile(filepath.Join(from, path), filepath.Join(draft, path), info.Mode().Perm()|0o600)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.Rename(draft, to)
}

// akvanUsage adds the records of the skills that have arrived, where sven has none.
func (m *Mover) akvanUsage(from, to string, arrived map[string]string) error {
	theirs, err := readObject(filepath.Join(from, usageFile))
	if err != nil {
		return err
	}
	own, err := readObject(filepath.Join(to, usageFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	merged := map[string]jsontext.Value{}
	for name, place := range arrived {
		var usage struct {
			ArchivePath string                    `json:"archive_path,omitzero"`
			Other       map[string]jsontext.Value `json:",embed"`
		}
		if own[name] != nil || json.Unmarshal(theirs[name], &usage) != nil {
			continue
		}
		if usage.ArchivePath != "" {
			usage.ArchivePath = place
		}
		if merged[name], err = json.Marshal(usage, json.Deterministic(true)); err != nil {
			return err
		}
	}
	count := len(merged)
	if maps.Copy(merged, own); count > 0 && !m.DryRun {
		data, err := json.Marshal(merged, json.Deterministic(true), jsontext.WithIndent("  "))
		if err == nil {
			err = files.Put(filepath.Join(to, usageFile), append(data, '\n'), 0o600)
		}
		if err != nil {
			return err
		}
	}
	m.tally("skill's usage record", "skills' usage records", count, 0)
	return nil
}
