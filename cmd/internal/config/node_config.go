package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"sven/index/pathname"
)

// Node is the schema of node.yaml. No key is safe, so a project's file counts only once it is trusted.
// The option "required" marks a key that a channel cannot do without.
type Node struct {
	// The folder that chats, jobs and hooks work in. The node makes it. Default: `~/sven-workspace`.
	Workspace string `key:"workspace,path"`
	// Who gets the questions of unattended work, as `channel:recipient`. Default: the first allowed user.
	Owner string `key:"owner"`
	// The listener, for editors, scripts and webhooks. See docs/node.md.
	HTTP HTTP `key:"http"`
	// Chat services. See docs/channels.md.
	Channels Channels `key:"channels"`
	// Timed work. See docs/schedules.md.
	Scheduler Scheduler `key:"scheduler"`
	// Webhooks. See docs/webhooks.md.
	Hooks Webhooks `key:"hooks"`
	// The node's place among its peers. See docs/peers.md.
	Swarm Swarm `key:"swarm"`
	// Paired devices. See docs/devices.md.
	Control Control `key:"control"`
}

// HTTP is the node's listener.
type HTTP struct {
	// Where the node listens. Default: `127.0.0.1:18790`.
	Bind string `key:"bind"`
	// Serve without TLS.
	InsecureDevMode bool `key:"insecure_dev_mode" default:"false"`
	// A larger request gets 413.
	MaxBodyBytes int `key:"max_body_bytes" default:"4194304" min:"1"`
	// Where the certificate comes from. See docs/node-access.md#tls.
	TLSMode string `key:"tls_mode" default:"auto" enum:"auto,tailscale,local-ca,self-signed,files"`
	// Where certificates are kept. Default: `~/.config/sven/node/tls`.
	TLSCertDir string `key:"tls_cert_dir,path"`
	// More names and addresses for the certificate.
	TLSSANExtra []string `key:"tls_san_extra"`
	// Where the token's hash is kept. Default: `~/.config/sven/node/token.yaml`.
	TokenFile string `key:"token_file,path"`
}

// LoadedNode is the node's configuration. Its Loaded tells how it came about, and which secrets it holds.
type LoadedNode struct {
	Node
	Loaded *Loaded
	// FromEnvironment holds the variables that it took from the environment.
	FromEnvironment map[string]string
}

func (s Source) nodeCandidates(root string) (candidates []layer) {
	var own []string
	if runtime.GOOS == "linux" {
		own = spellings("/etc/sven", "node")
	}
	for _, file := range append(own, s.nodeFiles()...) {
		candidates = append(candidates, layer{file: file, dir: filepath.Dir(file), owner: userFile})
	}
	for _, dir := range slices.Compact([]string{root, s.Dir}) {
		for _, file := range spellings(dir, ".sven/node") {
			candidates = append(candidates, layer{file: file, dir: dir, owner: projectFile})
		}
	}
	if s.File != "" {
		candidates = append(candidates, layer{file: absolute(s.Dir, pathname.ExpandHome(s.Home, s.File)), dir: s.Dir, owner: flagFile})
	}
	return candidates
}

// LoadNode merges the system's, the user's and the project's node.yaml, and then Source.File. Source.Dir is absolute.
// It returns what it has read so far, also with an error.
func LoadNode(source Source) (*LoadedNode, error) {
	l := &LoadedNode{Loaded: newLoaded(source), FromEnvironment: map[string]string{}}
	l.Loaded.Root = ProjectRoot(source.Dir)
	field{}.reset(reflect.ValueOf(&l.Node).Elem(), source.Home)
	err := l.load()
	own := filepath.Dir(source.NodeFile())
	l.Workspace = cmp.Or(l.Workspace, filepath.Join(source.Home, "sven-workspace"))
	l.HTTP.Bind = cmp.Or(l.HTTP.Bind, "127.0.0.1:18790") // an empty one would mean every interface
	l.HTTP.TLSCertDir = cmp.Or(l.HTTP.TLSCertDir, filepath.Join(own, "node", "tls"))
	l.HTTP.TokenFile = cmp.Or(l.HTTP.TokenFile, filepath.Join(own, "node", "token.yaml"))
	l.Swarm.KeypairPath = cmp.Or(l.Swarm.KeypairPath, filepath.Join(own, "node", "agent-keypair"))
	l.Control.KeypairPath = cmp.Or(l.Control.KeypairPath, filepath.Join(own, "node", "device-keypair"))
	l.Control.AuthorizedPeersFile = cmp.Or(l.Control.AuthorizedPeersFile, filepath.Join(own, "node", "authorized_peers.yaml"))
	l.Scheduler.JobsFile = cmp.Or(l.Scheduler.JobsFile, filepath.Join(own, "scheduler", "jobs.yaml"))
	return l, err
}

func (l *LoadedNode) load() error {
	var layers [flagFile + 1][]layer
	var seen []layer
	for _, c := range slices.Backward(l.Loaded.source.nodeCandidates(l.Loaded.Root)) { // a file with two names counts as the later
		var err error
		if c.info, err = os.Stat(c.file); err != nil && c.owner == flagFile {
			return fmt.Errorf("%w; give --config the path of a YAML file", err)
		} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			return err
		}
		if slices.ContainsFunc(seen, func(other layer) bool { return os.SameFile(other.info, c.info) }) {
			continue
		}
		if c.tree, err = c.read(); err != nil {
			return err
		}
		seen, layers[c.owner] = append(seen, c), slices.Insert(layers[c.owner], 0, c)
	}
	if err := l.useStoredVariables(); err != nil {
		return err
	}
	if err := l.Loaded.reviewProject(layers[projectFile], reflect.ValueOf(l.Node)); err != nil {
		return err
	}
	for _, layer := range slices.Concat(layers[:]...) {
		if err := l.apply(layer); err != nil {
			return err
		}
	}
	return l.finish()
}

func (l *LoadedNode) apply(layer layer) error {
	l.Loaded.Files = append(l.Loaded.Files, layer.file)
	d := decoder{Loaded: l.Loaded, layer: layer, expands: true}
	return d.decode(key{line: layer.tree.line}, layer.tree, reflect.ValueOf(&l.Node).Elem())
}

// Check reports each required key that a channel in use lacks.
func (l *LoadedNode) Check() (err error) {
	for _, channel := range l.Channels.Configured() {
		for _, f := range fieldsOf(channel.value.Type()) {
			if !f.is("required") || !channel.Enabled {
				continue
			}
			// An unset $NAME stays as it is written, and would be a secret that anyone can guess.
			value := strings.TrimSpace(channel.value.FieldByIndex(f.Index).String())
			if name, bare := strings.CutPrefix(value, "$"); value == "" || bare && isVariableName(name) && name == strings.ToUpper(name) {
				err = errors.Join(err, l.Loaded.faultAt("channels."+channel.Name, "needs "+f.name+"; set it, or run `sven gateway`"))
			}
		}
	}
	return err
}
