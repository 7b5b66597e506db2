// Package client gives a conversation the tools, prompts and resources of other MCP servers.
package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sven/tools"
	"sven/tools/neat"
	"sven/tools/oauth"
)

// patience is how long anything waits for a server to start.
const patience = 20 * time.Second

// Settings describe a server.
type Settings struct {
	Name string
	// Type is stdio, http or sse. The first has a Command, and the others a URL.
	Type, Command, URL string
	Args, Environ      []string
	Dir                string
	Headers            map[string]string
	// OAuth needs no Resource and no Base.
	OAuth oauth.Config
	// Timeout bounds the silence during a call, and twice it the start.
	Timeout time.Duration
}

// Options are what a conversation brings to its servers.
type Options struct {
	// Version is sven's own, and SaveDir is the folder for content that no model takes, such as audio.
	Version, SaveDir string
	// Mask hides secrets in what a server says.
	Mask func(string) string
	// Unattended keeps every browser shut.
	Unattended bool
	// Warn hears of each trouble once. CommandsChanged may be nil.
	Warn            func(string)
	CommandsChanged func()
}

// Pool lets conversations with the same Settings share one process or connection. The zero value is ready to use.
type Pool struct {
	mu      sync.Mutex
	servers map[string]*server
}

// Set is one conversation's servers.
type Set struct {
	options Options
	pool    *Pool
	groups  []*group

	mu   sync.Mutex
	told map[string]bool
	// offered names the commands that the conversation has heard of.
	offered string
	closed  bool
}

// Open starts in the background those servers that are not running yet, so that none delays an answer.
func (p *Pool) Open(all []Settings, options Options) *Set {
	set := &Set{options: options, pool: p, told: map[string]bool{}}
	set.mu.Lock() // a server may report before the list is whole
	p.mu.Lock()
	if p.servers == nil {
		p.servers = map[string]*server{}
	}
	for _, settings := range all {
		key := fmt.Sprintf("%#v", settings)
		if p.servers[key] == nil {
			p.servers[key] = start(key, settings, options)
		}
		s := p.servers[key]
		s.watch(set)
		s.revive()
		set.groups = append(set.groups, &group{server: s, set: set})
	}
	p.mu.Unlock()
	set.offered = set.commandList()
	set.mu.Unlock()
	for _, g := range set.groups {
		set.hear(g.server, g.current())
	}
	return set
}

// Close ends the servers that no other conversation uses, and all that they started.
func (set *Set) Close() {
	set.mu.Lock()
	again := set.closed
	set.closed = true
	set.mu.Unlock()
	if again {
		return
	}
	var stopping sync.WaitGroup
	defer stopping.Wait()
	set.pool.mu.Lock()
	defer set.pool.mu.Unlock()
	for _, g := range set.groups {
		if g.unwatch(set) == 0 {
			delete(set.pool.servers, g.key)
			stopping.Go(g.close)
		}
	}
}

// hear passes on what is new about a server.
func (set *Set) hear(s *server, now standing) {
	set.mu.Lock()
	tell := func(topic, text string) {
		if topic = s.Name + " " + topic; !set.told[topic] && !set.closed {
			set.told[topic] = true
			set.options.Warn(text)
		}
	}
	switch {
	case now.state == NeedsSignIn, now.state == Failed:
		tell(string(now.state), sentence(s.unavailable(now)))
	case now.state == Restarting && s.Type == stdio: // connections drop as a matter of course
		tell(string(now.state), fmt.Sprintf("The MCP server %q is being restarted: %v.", s.Name, now.err))
	case now.state == Ready:
		for _, note := range now.notes {
			tell(note, fmt.Sprintf("The MCP server %q %s.", s.Name, note))
		}
	}
	commands := set.commandList()
	changed := commands != set.offered && !set.closed
	set.offered = commands
	set.mu.Unlock()
	if changed && set.options.CommandsChanged != nil {
		set.options.CommandsChanged()
	}
}

func sentence(err error) string { return neat.Capital(strings.TrimSuffix(err.Error(), ".")) + "." }

// Groups has one group of tools for each server.
func (set *Set) Groups() []tools.Group {
	var groups []tools.Group
	for _, g := range set.groups {
		groups = append(groups, g)
	}
	return groups
}

// Ready waits, up to 20 s, until each server has started or failed, and the conversation has heard of it.
func (set *Set) Ready(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, g := range set.groups {
		now, err := g.await(ctx, func(now standing) bool { return now.state != Starting })
		if errors.Is(err, context.DeadlineExceeded) {
			set.options.Warn(fmt.Sprintf("The MCP server %q has not started in %v, so sven goes on without it for now.", g.Name(), patience))
		}
		set.hear(g.server, now)
	}
}

func (set *Set) find(name string) (*server, error) {
	var names []string
	for _, g := range set.groups {
		names = append(names, g.Name())
	}
	if at := slices.Index(names, name); at >= 0 {
		return set.groups[at].server, nil
	}
	if name == "" {
		return nil, fmt.Errorf("name an MCP server too, one of: %s", strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("there is no MCP server %q; choose one of: %s", name, strings.Join(names, ", "))
}
