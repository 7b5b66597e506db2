package lints

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"sven/tools/child"
	"sven/tools/sandbox"
	"sven/tools/shell"
)

const (
	// exitGrace is how long a server has to exit by itself.
	exitGrace = 200 * time.Millisecond
)

// key names a server.
type key struct {
	*vendor
	dir string
}

// launch is a server that is installed, ready to start.
type launch struct {
	key
	site
	program, text string
}

// launch returns nil if the server is not installed.
func (l *Linter) launch(v *vendor, root string) *launch {
	s := l.site(v.toolchain, root)
	program := s.find(v.args[0])
	if program == "" {
		return nil
	}
	s.env = append(s.env, "PATH="+strings.Join(s.path, ":")) // which is how pyright finds the project's Python
	return &launch{key{v, root}, s, program, l.spell(program, v.args)}
}

// server is a running language server.
type server struct {
	key
	linter  *Linter
	process *sandbox.Process
	session Session
	stderr  child.Tail
	// installed is the state of the vendor's installs at the start.
	installed []stamp
	idle      *time.Timer
	stop      func()

	// turn guards the session, and what the server has been told.
	turn turn
	disk map[string]stamp
	open map[string]Document

	// Only read_lints touches these: when it last asked, and whether it got no answer.
	asked  time.Time
	silent bool

	edits edits
}

func (l *Linter) running() []*server {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.servers)
}

func (l *Linter) find(k key) *server {
	for _, s := range l.running() {
		if s.key == k {
			return s
		}
	}
	return nil
}

func (l *Linter) changeServers(change func([]*server) []*server) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.servers = change(l.servers)
}

// makeRoom stops the servers that were asked longest ago, to leave room for those of a plan.
func (l *Linter) makeRoom(p *plan) {
	others := slices.DeleteFunc(l.running(), func(s *server) bool {
		return slices.ContainsFunc(p.jobs, func(j *job) bool { return j.server != nil && j.server.key == s.key })
	})
	slices.SortFunc(others, func(a, b *server) int { return a.asked.Compare(b.asked) })
	for _, s := range others[:max(0, len(others)+len(p.jobs)-maxJobs)] {
		s.stop()
	}
}

func (l *Linter) start(ctx context.Context, from *launch) (_ *server, err error) {
	s := &server{key: from.key, linter: l, turn: newTurn(), open: map[string]Document{}, installed: from.installStamps()}
	if s.disk, err = s.survey(ctx); err != nil {
		return nil, err
	}
	s.process, err = l.checkers.Start(sandbox.Command{
		Args: slices.Concat([]string{from.program}, s.args[1:]), Dir: s.dir,
		Env: slices.Concat(from.env, s.custom.Env), Input: true, Errors: &s.stderr,
	})
	if err != nil {
		return nil, fmt.Errorf("%s could not start: %w", s.name, err)
	}
	kill := func() {
		s.process.Stop(0)
		_, _ = s.process.Input.Close(), s.process.Output.Close() // nothing is left to write
	}
	setup := Setup{Name: s.name, Root: s.dir, Settings: overlay(s.settings, s.custom.Settings), Quirks: s.Quirks, Read: l.readable}
	if s.session, err = l.settings.Connect(ctx, s.process.Output, s.process.Input, setup); err != nil {
		defer kill()
		return nil, fmt.Errorf("%s did not start: %s", s.name, s.cause(err))
	}
	s.stop = sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
		defer cancel()
		s.session.Close(ctx)
		select {
		case <-s.process.Done():
		case <-ctx.Done():
		}
		kill()
		l.changeServers(func(all []*server) []*server {
			return slices.DeleteFunc(all, func(other *server) bool { return other == s })
		})
	})
	s.idle = time.AfterFunc(l.settings.Idle, s.stopIdle)
	l.changeServers(func(all []*server) []*server { return append(all, s) })
	go func() {
		select {
		case <-s.process.Done():
		case <-s.session.Ended():
		}
		s.idle.Stop()
		s.stop()
	}()
	return s, nil
}

func (s *server) stopIdle() {
	select {
	case s.turn <- struct{}{}:
		defer s.turn.release()
		s.stop()
	default: // whoever is using it sets the timer again
	}
}

// rest gives up the turn.
func (s *server) rest() {
	s.turn.release()
	s.idle.Reset(s.linter.settings.Idle)
}

func (k key) installStamps() (stamps []stamp) {
	for _, pattern := range k.installs {
		paths, _ := fs.Glob(os.DirFS(k.dir), pattern) // the patterns are well formed
		for _, path := range paths {
			stamps = append(stamps, stampOf(filepath.Join(k.dir, path)))
		}
	}
	return stamps
}

func (s *server) ended() bool {
	select {
	case <-s.session.Ended():
		return true
	case <-s.process.Done():
		return true
	default:
		return false
	}
}

// current reports whether the server runs, and a new one would be no different.
func (s *server) current() bool {
	return !s.ended() && slices.Equal(s.installed, s.installStamps()) && !s.linter.checkers.Exposes(s.process)
}

// cause explains a failure, in the server's own words if it has died.
func (s *server) cause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("no answer within %v", s.linter.settings.Timeout)
	}
	select {
	case <-s.process.Done():
		return strings.TrimSpace(fmt.Sprintf("exit %d. %s", s.process.Wait(), brief(s.linter.ws.Secrets.Mask(gist(s.stderr.String())))))
	case <-time.After(2 * exitGrace):
		return brief(err.Error())
	}
}

// gist is the first line that speaks of a failure, or else the last.
func gist(stderr string) string {
	lines := strings.Split(strings.TrimSpace(shell.Plain([]byte(stderr))), "\n")
	for _, line := range lines {
		if lower := strings.ToLower(line); strings.Contains(lower, "error") || strings.Contains(lower, "panic") {
			return line
		}
	}
	return lines[len(lines)-1]
}
