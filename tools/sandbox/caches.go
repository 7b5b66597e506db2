package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sven/index/pathname"
)

// caches points build tools at a folder of the sandbox's own, and lets them
// read what the user has downloaded.
type caches struct {
	dir, home string
	// settings and goModules are found at the first command.
	settings               []string
	goModules              string
	npmLinked, cargoLinked bool
}

// prepare returns the settings to add to a command's environment.
func (c *caches) prepare(command Command, online bool) []string {
	if c.settings == nil {
		c.findSettings(command.Env)
	}
	c.linkDownloads(command)
	if online {
		return c.settings
	}
	// Offline, tools use what is there, and fail at once without it.
	return append(slices.Clip(c.settings),
		"GOPROXY="+(&url.URL{Scheme: "file", Path: c.goModules + "/cache/download"}).String(), "GONOPROXY=none", "GOSUMDB=off",
		"npm_config_offline=true", "npm_config_update_notifier=false", "CARGO_NET_OFFLINE=true", "UV_OFFLINE=1", "PIP_RETRIES=0")
}

func (c *caches) findSettings(env []string) {
	c.settings = []string{"XDG_CACHE_HOME=" + c.dir}
	for _, own := range [][2]string{
		{"GOCACHE", "go-build"}, {"GOMODCACHE", "go-mod"}, {"GOLANGCI_LINT_CACHE", "golangci-lint"},
		{"npm_config_cache", "npm"}, {"YARN_CACHE_FOLDER", "yarn"}, {"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"},
		{"CARGO_HOME", "cargo"}, {"CCACHE_DIR", "ccache"},
	} {
		c.settings = append(c.settings, own[0]+"="+filepath.Join(c.dir, own[1]))
	}
	// These hold installed programs, which would be lost with the user's cache folder.
	userCache := cmp.Or(lookup(env, "XDG_CACHE_HOME"), c.home+"/.cache")
	for _, shared := range [][2]string{
		{"COREPACK_HOME", "node/corepack"}, {"PLAYWRIGHT_BROWSERS_PATH", "ms-playwright"}, {"CYPRESS_CACHE_FOLDER", "Cypress"},
		{"POETRY_VIRTUALENVS_PATH", "pypoetry/virtualenvs"}, {"PRE_COMMIT_HOME", "pre-commit"},
	} {
		if path := filepath.Join(userCache, shared[1]); lookup(env, shared[0]) == "" && pathname.Exists(path) {
			c.settings = append(c.settings, shared[0]+"="+path)
		}
	}

	config, _ := os.UserConfigDir() // without one, Go has no settings file either
	saved, _ := os.ReadFile(cmp.Or(lookup(env, "GOENV"), filepath.Join(config, "go", "env")))
	goEnv := append(strings.Split(string(saved), "\n"), env...)
	goPath, _, _ := strings.Cut(cmp.Or(lookup(goEnv, "GOPATH"), c.home+"/go"), ":")
	c.goModules = cmp.Or(lookup(goEnv, "GOMODCACHE"), goPath+"/pkg/mod")
}

// linkDownloads fills npm's and cargo's caches from the user's, once, when a command first needs it.
func (c *caches) linkDownloads(command Command) {
	text := strings.Join(command.Args, " ")
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	if !c.npmLinked && mentions("npm ci", "npm i", "npm add", "npm exec", "npx ") {
		c.npmLinked = true
		user := cmp.Or(lookup(command.Env, "npm_config_cache"), lookup(command.Env, "NPM_CONFIG_CACHE"), c.home+"/.npm")
		c.mirror(user, "npm", "_cacache/content-v2", link)
		c.mirror(user, "npm", "_cacache/index-v5", duplicate)
	}
	// A language server is started again when the dependencies have changed.
	if (!c.cargoLinked || command.ReadOnly) && (mentions("cargo ") || pathname.Exists(command.Dir+"/Cargo.toml")) {
		c.cargoLinked = true
		user := cmp.Or(lookup(command.Env, "CARGO_HOME"), c.home+"/.cargo")
		c.mirror(user, "cargo", "config.toml", link)
		c.mirror(user, "cargo", "registry/cache", link)
		c.mirror(user, "cargo", "registry/index", duplicate)
		c.mirror(user, "cargo", "git/db", duplicate)
	}
}

// mirror places each file of the user's part that the sandbox's cache lacks.
// Commands write there too, hence os.Root. What fails is downloaded again.
func (c *caches) mirror(user, own, part string, place func(root *os.Root, from, to string) error) {
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return
	}
	defer root.Close()
	user = filepath.Clean(user)
	_ = filepath.WalkDir(filepath.Join(user, part), func(from string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		to := own + from[len(user):]
		if pathname.Exists(filepath.Join(c.dir, to)) {
			return nil
		}
		if err := root.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		return place(root, from, to)
	})
}

// link suits a file that never changes.
func link(root *os.Root, from, to string) error { return root.Symlink(from, to) }

// duplicate suits a file that its tool updates.
func duplicate(root *os.Root, from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if _, err = copied.ReadFrom(source); err != nil {
		_ = root.Remove(to) // half a file is worse than none
	}
	return cmp.Or(err, copied.Close())
}

func lookup(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// RemoveTree follows no link. Commands leave folders that nobody may write, as in Go's module cache.
func RemoveTree(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, _ error) error { // RemoveAll reports what is left
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
