package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sven/index/filestamp"
	"sven/index/pathname"
)

// plainGitKeys are the settings that init, clone and a first commit need. None names a program.
const plainGitKeys = "core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase " +
	"core.precomposeunicode core.symlinks core.worktree core.autocrlf core.sparsecheckout core.sparsecheckoutcone " +
	"extensions.objectformat extensions.refstorage extensions.worktreeconfig remote.url remote.fetch remote.tagopt " +
	"remote.mirror remote.promisor remote.partialclonefilter branch.remote branch.merge branch.rebase user.name " +
	"user.email submodule.url submodule.active init.defaultbranch commit.gpgsign pull.rebase"

// gitControls returns what makes git run programs, in a git folder and those of its submodules and worktrees.
func gitControls(gitDir string) []string {
	found := existing([]string{gitDir + "/hooks", gitDir + "/config", gitDir + "/config.worktree", gitDir + "/commondir"})
	for pending := []string{gitDir + "/modules", gitDir + "/worktrees"}; len(pending) > 0; pending = pending[1:] {
		for _, entry := range entries(pending[0]) {
			switch path := pending[0] + "/" + entry.Name(); {
			case !entry.IsDir():
			case pathname.Exists(path + "/HEAD"):
				found = append(found, gitControls(path)...)
			default: // a submodule's name may hold slashes
				pending = append(pending, path)
			}
		}
	}
	return found
}

// harmlessGitControl reports whether path is as git itself would create it.
func harmlessGitControl(path string, surveyed []string) bool {
	text, readable := smallFile(path)
	switch filepath.Base(path) {
	case TeamWorktrees: // which a lead may make while a command runs
		return pathname.IsDir(path)
	case "hooks":
		return pathname.IsDir(path) && !slices.ContainsFunc(entries(path), func(hook os.DirEntry) bool {
			return !strings.HasSuffix(hook.Name(), ".sample")
		})
	case "config", "config.worktree":
		return readable && plainGitConfig(text)
	case "commondir":
		return strings.TrimSpace(text) == "../.." && slices.Contains(surveyed, Resolve(filepath.Dir(path)+"/../../config"))
	case ".git":
		target := gitDirOf(filepath.Dir(path))
		return slices.Contains(surveyed, target+"/config") || slices.Contains(surveyed, target+"/commondir")
	}
	return false
}

func plainGitConfig(text string) bool {
	section := ""
	for line := range strings.Lines(strings.ToLower(text)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[' && strings.IndexByte(line, ']') == len(line)-1:
			section, _, _ = strings.Cut(line[1:len(line)-1], " ")
		default:
			key, value, _ := strings.Cut(line, "=")
			// A URL such as ext::sh names a helper program.
			if !listed(plainGitKeys, section+"."+strings.TrimSpace(key)) || strings.Contains(value, "::") {
				return false
			}
		}
	}
	return true
}

// workTreeOf returns the nearest folder at or above dir that holds a .git, or "".
func workTreeOf(dir string) string {
	for ; len(dir) > 1; dir = filepath.Dir(dir) {
		if pathname.Exists(dir + "/.git") {
			return dir
		}
	}
	return ""
}

// gitDirOf follows the .git file of a submodule or linked worktree.
func gitDirOf(workTree string) string {
	text, _ := smallFile(workTree + "/.git")
	if target, ok := strings.CutPrefix(strings.TrimSpace(text), "gitdir: "); ok {
		return Resolve(under(workTree, target))
	}
	return workTree + "/.git"
}

// commonDirOf returns the git folder that all the work trees of a repository share.
func commonDirOf(gitDir string) string { return Resolve(under(gitDir, gitState(gitDir, "commondir"))) }

// Repository is one that holds a root, and keeps its history outside the roots.
type Repository struct {
	WorkTree string
	// Common is its git folder, which commands may write as they may a .git in a root.
	Common string
	// own is the work tree's own git folder.
	own string
}

// Repositories returns those of the roots that are a linked worktree, a submodule
// or a subfolder. They are read once, before any command can redirect a .git file.
func (p *Places) Repositories() []Repository { return p.repositories() }

func (p *Places) findRepositories() (found []Repository) {
	for _, root := range p.roots {
		// A repository of the whole home folder is no project's.
		if top := workTreeOf(root); top != "" && !p.tooWide(top) {
			own := gitDirOf(top)
			if common := commonDirOf(own); p.outside(common) && !p.tooWide(common) && !p.Credential(common) && belongs(own, common, top) {
				found = append(found, Repository{top, common, own})
			}
		}
	}
	return found
}

// belongs reports whether a git folder points back at its work tree, so that a .git file or link alone opens nothing.
func belongs(own, common, workTree string) bool {
	if own != common {
		return filepath.Dir(own) == common+"/worktrees" && Resolve(under(own, gitState(own, "gitdir"))) == workTree+"/.git"
	}
	_, named, isSubmodule := strings.Cut(gitState(own, "config"), "\tworktree = ")
	named, _, _ = strings.Cut(named, "\n")
	return own == workTree+"/.git" && pathname.Exists(own+"/HEAD") || isSubmodule && Resolve(under(own, named)) == workTree
}

// guarded returns what must stay read-only although the git folder is writable.
func (r Repository) guarded() []string {
	paths := gitControls(r.Common)
	if r.isTeammates() { // all else is read-only already, and other teammates' folders come and go
		paths = gitControls(r.own)
	}
	if link := r.WorkTree + "/.git"; link != r.Common {
		paths = append(paths, link)
	}
	// A bare repository often holds its work trees.
	for _, entry := range entries(r.Common + "/worktrees") {
		own := r.Common + "/worktrees/" + entry.Name()
		other, linked := strings.CutSuffix(Resolve(under(own, gitState(own, "gitdir"))), "/.git")
		if linked && other != r.WorkTree && strings.HasPrefix(other, r.Common+"/") {
			paths = append(paths, existing([]string{other})...)
		}
	}
	return paths
}

func (p *Places) inRepository(path string) bool {
	return slices.ContainsFunc(p.Repositories(), func(r Repository) bool { return pathname.Within(r.WorkTree, path) || pathname.Within(r.Common, path) })
}

// under makes path absolute. It leaves ".." for Resolve, since a link may come before it.
func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// tracking is git's answer about some files, good until its index changes.
type tracking struct {
	index          filestamp.Stamp
	asked, tracked []string
}

func (s *surveyor) tracked(home string, files []string) map[string]bool {
	byWorkTree := map[string][]string{}
	for _, file := range files {
		if workTree := workTreeOf(filepath.Dir(file)); workTree != "" {
			byWorkTree[workTree] = append(byWorkTree[workTree], file)
		}
	}
	tracked, answers := map[string]bool{}, map[string]tracking{}
	for workTree, asked := range byWorkTree {
		slices.Sort(asked)
		answer, index := s.repositories[workTree], filestamp.Of(gitDirOf(workTree)+"/index")
		if index == (filestamp.Stamp{}) {
			continue
		}
		if answer.index != index || !slices.Equal(answer.asked, asked) {
			answer = tracking{index.ToRemember(), asked, gitIn{dir: workTree, home: home}.withContent(asked)}
		}
		answers[workTree] = answer
		for _, file := range answer.tracked {
			tracked[file] = true
		}
	}
	s.repositories = answers
	return tracked
}
