// Package skills finds the user's skills, commands and subagent definitions where they lie,
// and keeps the folder of the skills that sven itself writes.
package skills

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"sven/tools"
	"sven/tools/spelling"
)

// Library is what one project can use. It reads nothing before it is asked.
type Library struct {
	Store Store
	// Root is the project's top folder.
	Root      string
	Workspace *tools.Workspace
	// Warn hears once of each file that is skipped.
	Warn func(string)
	// Changed, if set, is called once the model has written a skill.
	Changed func()
	// Shared, if set, has the folders read once for all the libraries that hold it, until one of them reads anew.
	Shared *Scans

	mu     sync.Mutex
	found  map[kind][]*Entry
	warned sync.Map
}

// Scans holds what the folders of some projects had when they were read.
type Scans struct{ found sync.Map }

func (s *Scans) of(root string, k kind, scan func() []*Entry) []*Entry {
	if s == nil {
		return scan()
	}
	once, _ := s.found.LoadOrStore([2]string{root, string(k)}, sync.OnceValue(scan))
	return once.(func() []*Entry)()
}

// kind is the name of the folder that holds it.
type kind string

const (
	skillKind    kind = "skills"
	commandKind  kind = "commands"
	subagentKind kind = "agents"
)

// Origin says whose an entry is.
type Origin string

// The origins. A Learnt skill is one that the background review made.
const (
	Bundled Origin = "bundled"
	System  Origin = "system"
	User    Origin = "user"
	Learnt  Origin = "agent"
	Project Origin = "project"
)

// Skills lists those that can be used here, by name.
func (l *Library) Skills() []*Entry { return l.entries(skillKind) }

func (l *Library) entries(k kind) []*Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.found == nil {
		l.found = map[kind][]*Entry{}
	}
	if _, known := l.found[k]; !known {
		l.found[k] = l.gather(k)
	}
	return l.found[k]
}

// forget has the folders read again.
func (l *Library) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.found = nil; l.Shared != nil {
		l.Shared.found.Clear()
	}
}

// scan lists the broken and the outranked entries too.
func (l *Library) scan(k kind) (all []*Entry) {
	if k == skillKind {
		all = l.Store.builtIn()
	}
	for _, s := range l.shelves(k) {
		all = append(all, s.scan(k, l.Workspace.Places)...)
	}
	return all
}

func (l *Library) gather(k kind) []*Entry {
	all := l.Shared.of(l.Root, k, func() []*Entry { return l.scan(k) })
	winners := make(map[string]*Entry, len(all))
	for _, entry := range all {
		if entry.fault != nil {
			l.warn(fmt.Sprintf("%s was skipped: %v.", l.Workspace.Show(entry.Path), entry.fault))
		} else if entry.available() {
			winners[strings.ToLower(entry.Name)] = entry
		}
	}
	return slices.SortedFunc(maps.Values(winners), func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
}

func (l *Library) warn(text string) {
	if _, told := l.warned.LoadOrStore(text, true); !told {
		l.Warn(text)
	}
}

// agentFolders are where agents keep their skills, in a project or the home folder.
const agentFolders = ".agents .claude .codex .cursor .akvan .sven"

// UserFolders lists where the user's own skills and subagents may be.
func UserFolders(home, configDir string) (folders []string) {
	for _, k := range []kind{skillKind, subagentKind} {
		folders = append(folders, filepath.Join(configDir, string(k)))
		for name := range strings.FieldsSeq(agentFolders) {
			folders = append(folders, filepath.Join(home, name, string(k)))
		}
	}
	return folders
}

// shelves lists the folders to read. Of two entries with one name, the later wins.
func (l *Library) shelves(k kind) (shelves []shelf) {
	if k == skillKind {
		shelves = []shelf{{dir: "/usr/share/sven/skills", origin: System}, {dir: "/usr/local/share/sven/skills", origin: System}}
	}
	var visited []string
	var descend func(dir, end string, origin Origin)
	descend = func(dir, end string, origin Origin) {
		if slices.Contains(visited, dir) {
			return
		}
		visited = append(visited, dir)
		descend(filepath.Dir(dir), end, origin)
		for name := range strings.FieldsSeq(agentFolders) {
			if name == ".akvan" && (k != skillKind || dir != end) {
				continue
			}
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && (dir == end || !planted(dir, info)) {
				shelves = append(shelves, shelf{dir: filepath.Join(dir, name, string(k)), origin: origin, byName: name == ".akvan"})
			}
		}
	}
	home := l.Workspace.Places.Home
	descend(home, home, User)
	if akvan := os.Getenv("AKVAN_HOME"); k == skillKind && filepath.IsAbs(akvan) {
		shelves = append(shelves, shelf{dir: filepath.Join(akvan, string(k)), origin: User, byName: true})
	}
	shelves = append(shelves, shelf{dir: filepath.Join(l.Store.ConfigDir, string(k)), origin: User, byName: k == skillKind, own: true})
	descend(l.Root, l.Root, Project)
	return shelves
}

// planted is true of what another user has put in a folder that all can write to, such as /tmp.
func planted(dir string, child os.FileInfo) bool {
	parent, err := os.Stat(dir)
	owner, _ := child.Sys().(*syscall.Stat_t)
	return err != nil || parent.Mode()&0o002 != 0 && owner.Uid != 0 && int(owner.Uid) != os.Getuid()
}

// find looks for a skill, also for one that has appeared since the folders were read.
func (l *Library) find(name string) (*Entry, error) {
	if entry := named(l.Skills(), name); entry != nil && entry.exists() {
		return entry, nil
	}
	l.forget()
	if entry := named(l.Skills(), name); entry != nil {
		return entry, nil
	}
	var names []string
	for _, entry := range l.Skills() {
		names = append(names, entry.Name)
	}
	return nil, fmt.Errorf("there is no skill %q; %s", name, spelling.Remedy(name, names, "skills_list shows those that there are"))
}

// named finds an entry by its name, or else by another spelling that only it has.
func named(entries []*Entry, name string) *Entry {
	name = strings.Trim(name, "/ ")
	var alike []*Entry
	for _, entry := range entries {
		if strings.EqualFold(entry.Name, name) {
			return entry
		}
		if slices.ContainsFunc([]string{cmp.Or(entry.title, entry.Name), entry.place, path.Base(entry.place)}, func(other string) bool { return strings.EqualFold(other, name) }) {
			alike = append(alike, entry)
		}
	}
	if len(alike) != 1 {
		return nil
	}
	return alike[0]
}
