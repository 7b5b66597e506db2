// Package permission decides what a tool may read, write and run, and keeps
// secrets out of results. It only judges: asking and enforcing are the caller's.
package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sven/index/pathname"
	"sven/index/walk"
)

// Name lists are space-separated constants, which cost nothing at start-up.
const (
	// loginFiles, under home, are small and hold values that Secrets can pick out.
	loginFiles = ".netrc .pgpass .npmrc .pypirc .git-credentials .config/git/credentials .aws/credentials " +
		".config/gh/hosts.yml .docker/config.json .codex/auth.json .claude/.credentials.json .akvan/.env " +
		".cargo/credentials .cargo/credentials.toml .terraform.d/credentials.tfrc.json"
	// maskedNames, in a project, can be read, but their secrets are masked.
	maskedNames = ".netrc .pgpass .npmrc .pypirc .git-credentials " + sshKeyNames
	sshKeyNames = "id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk"

	homeCredentials = ".ssh .aws .gnupg .kube .docker .azure .config/gh .config/gcloud .password-store .vault-token " +
		".gem/credentials .akvan/approvals.json .local/share/keyrings Library/Keychains " + loginFiles
	systemCredentials = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/sudoers /etc/sudoers.d"

	obeyedNames = ".git .sven sven.yaml sven.yml .sven.yaml .sven.yml .akvan .agents .claude .codex .cursor " +
		".vscode .zed .mcp.json " + TeamWorktrees
	disposableNames = "node_modules bower_components target build dist .venv venv __pycache__ .tox .nox .mypy_cache " +
		".pytest_cache .ruff_cache .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .cache .terraform .dart_tool " +
		".zig-cache .build _build .stack-work Pods DerivedData"
)

// Places knows which paths are secret, which are obeyed by other programs, and
// which are the workspace. Its methods take absolute paths and are safe for
// concurrent use.
type Places struct {
	Home string
	// Listings, if set before the first survey, is shared with other walks of the roots.
	Listings *walk.Listings
	// Trees, if set before the first survey, is shared with other Places.
	Trees *Trees

	realHome string
	roots    []string
	// These three hold each path both as given and resolved.
	credentials, private, obeyed []string
	// open is what stays readable in the home folder, if that is fenced.
	open   []string
	fenced bool

	repositories func() []Repository
	userIgnores  func() string

	surveyor surveyor
	// linked holds the targets of credential and obeyed links, as last surveyed.
	linked atomic.Pointer[Survey]
}

// NewPlaces describes a workspace made of roots. Private paths are sven's own,
// refused like credentials; changing an obeyed path asks.
func NewPlaces(home string, roots, private, obeyed []string) *Places {
	p := &Places{Home: home, realHome: Resolve(home), private: spellings(private), obeyed: spellings(obeyed)}
	p.linked.Store(&Survey{})
	p.repositories, p.userIgnores = sync.OnceValue(p.findRepositories), sync.OnceValue(p.findUserIgnores)
	known := strings.Fields(systemCredentials)
	for name := range strings.FieldsSeq(homeCredentials) {
		known = append(known, filepath.Join(p.realHome, name))
	}
	p.credentials = outermost(append(spellings(known), p.private...))
	for _, root := range roots {
		if root == "" {
			continue
		}
		if root = Resolve(root); !p.tooWide(root) && !withinAnyFold(p.credentials, root) && !slices.Contains(p.roots, root) {
			p.roots = append(p.roots, root)
		}
	}
	return p
}

// Resolve returns the real path, also when a link dangles or the tail does not exist.
func Resolve(path string) string {
	if filepath.IsAbs(path) && linkless(path) {
		return filepath.Clean(path)
	}
	const maxLinks = 64
	resolved, links := "/", 0
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" {
			continue
		}
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved
}

// Roots returns the resolved writable roots. The home folder and its ancestors are never among them.
func (p *Places) Roots() []string { return slices.Clone(p.roots) }

// Credential reports whether path is secret, by its own name or its resolved one. So is all behind a Fence.
func (p *Places) Credential(path string) bool {
	_, secret := p.Locate(path)
	return secret
}

// Locate is Resolve and Credential in one look at the disk.
func (p *Places) Locate(path string) (resolved string, secret bool) {
	resolved = Resolve(path)
	return resolved, p.Closed(resolved) || p.secret(path, resolved)
}

func (p *Places) secret(path, resolved string) bool {
	if !p.secretEntry(resolved) && (path == resolved || !p.secretEntry(filepath.Clean(path))) {
		return false
	}
	// A folder named .env is a Python environment.
	return !pathname.IsDir(resolved) || withinAnyFold(p.credentials, resolved)
}

// CredentialEntry is Credential for a resolved path. It makes no system call.
func (p *Places) CredentialEntry(realPath string) bool {
	return p.Closed(realPath) || p.secretEntry(realPath)
}

func (p *Places) secretEntry(realPath string) bool {
	name := filepath.Base(realPath)
	return secretDotenv(name) ||
		pathname.Within("/proc", realPath) && (name == "environ" || name == "mem") ||
		withinAnyFold(p.credentials, realPath) ||
		withinAnyFold(p.linked.Load().Hidden, realPath)
}

// CheckRead returns the refusal for a path that no tool may read, or nil.
func (p *Places) CheckRead(path string) error {
	if p.Credential(path) {
		return p.Withheld(path)
	}
	return nil
}

// Disposable reports whether a folder of this name holds build output or dependencies.
func Disposable(folderName string) bool { return listed(disposableNames, folderName) }

// obeyedEntry returns the obeyed file or folder that holds path, or "". Only
// names below a root count, so a project may itself live under ~/.cursor.
func (p *Places) obeyedEntry(path string) string {
	for _, entry := range slices.Concat(p.obeyed, p.linked.Load().Obeyed) {
		if withinFold(entry, path) {
			return entry
		}
	}
	entry := p.rootOf(path)
	for _, r := range p.Repositories() {
		if inside, ok := strings.CutPrefix(path, r.Common+"/"); ok && entry == "" {
			name, _, _ := strings.Cut(inside, "/")
			return r.Common + "/" + name
		}
	}
	if entry == "" || entry == path {
		return ""
	}
	names := strings.Split(path[len(entry)+1:], "/")
	for i, name := range names {
		entry += "/" + name
		switch last := i == len(names)-1; {
		case strings.EqualFold(name, ".git") && !last:
			return entry + "/" + names[i+1]
		case obeyedName(name), last && dotenv(name) && !pathname.IsDir(path):
			return entry
		}
	}
	return ""
}

// rootOf returns the innermost root that holds path, or "".
func (p *Places) rootOf(path string) (found string) {
	for _, root := range p.roots {
		if len(root) > len(found) && pathname.Within(root, path) {
			found = root
		}
	}
	return found
}

// tooWide reports whether a resolved path is the home folder or one of its ancestors.
func (p *Places) tooWide(path string) bool { return withinFold(path, p.realHome) }

func obeyedName(name string) bool { return listed(obeyedNames, strings.ToLower(name)) }

func maskedName(name string) bool { return listed(maskedNames, strings.ToLower(name)) }

func dotenv(name string) bool {
	return len(name) >= 4 && strings.EqualFold(name[:4], ".env") &&
		(len(name) == 4 || name[4] == '.' || strings.EqualFold(name[4:], "rc"))
}

func secretDotenv(name string) bool {
	return dotenv(name) && !listed(".example .sample .template .dist", strings.ToLower(filepath.Ext(name)))
}

// listed reports whether name is one of the space-separated names in list.
func listed(list, name string) bool {
	if !strings.Contains(list, name) {
		return false
	}
	for item := range strings.SplitSeq(list, " ") {
		if item == name {
			return name != ""
		}
	}
	return false
}

// withinFold ignores letter case, as macOS does.
func withinFold(dir, path string) bool {
	n := len(dir)
	return dir == "/" || (len(path) == n || len(path) > n && path[n] == '/') && strings.EqualFold(path[:n], dir)
}

func withinAnyFold(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return withinFold(dir, path) })
}

func spellings(paths []string) (all []string) {
	for _, path := range paths {
		if path != "" {
			all = append(all, filepath.Clean(path), Resolve(path))
		}
	}
	return slices.Compact(all)
}

// outermost sorts paths and drops those that lie in another.
func outermost(paths []string) (kept []string) {
	slices.Sort(paths)
	seen := map[string]bool{}
	for _, path := range paths {
		dir := path
		for !seen[dir] && len(dir) > 1 {
			dir = filepath.Dir(dir)
		}
		if !seen[dir] {
			seen[path] = true
			kept = append(kept, path)
		}
	}
	return kept
}
