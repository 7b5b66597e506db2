package lsp

import (
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	wire "go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"sven/tools/chans"
)

// publisher brings the editor's diagnostics up to date, on one goroutine, so that a burst of changes costs one check.
// It pushes those of the open files, and the findings in the folders' other files, unless the editor pulls them.
type publisher struct {
	start sync.Once
	wake  chan struct{}
	// sweepDue says that the findings, or the files on disk, may have changed.
	sweepDue atomic.Bool
	// pulledWhole says that the editor has taken up the offer of the workspace's diagnostics. Not all that pull do.
	pulledWhole atomic.Bool

	// The rest belongs to that goroutine.
	findingsVersion string
	flagged         map[string]bool
	// sent holds, by path, what the editor was last told.
	sent map[string]publication
}

type publication struct {
	uri    uri.URI
	digest string
	empty  bool
	// basis is the open document, or the state of the file on disk, and findingsVersion that of the findings.
	basis           any
	findingsVersion string
}

func (p *publisher) touch() {
	chans.Ring(p.wake)
}

func (p *publisher) sweep() {
	p.sweepDue.Store(true)
	p.touch()
}

func (s *server) startPublishing() {
	s.background.Go(func() {
		if err := s.engine.Store.Watch(s.life, s.publisher.sweep); err != nil {
			s.show(wire.MessageTypeWarning, "findings from elsewhere may be late or missing: "+err.Error())
		}
	})
	s.background.Go(func() {
		for {
			select {
			case <-s.life.Done():
				return
			case <-s.publisher.wake:
				s.publish()
			}
		}
	})
}

func (s *server) publish() {
	p := &s.publisher
	sweeping := p.sweepDue.Swap(false)
	if sweeping {
		if err := s.reloadFindings(); err != nil {
			slog.Warn("the findings cannot be read", "error", err)
		}
	}
	wanted, open := map[string]bool{}, map[string]bool{}
	for _, d := range s.openDocuments() {
		if open[d.resolved] = true; !s.client.pulls {
			wanted[d.path] = true
			s.push(d.path, d, func() *document { return d })
		}
	}
	for resolved := range p.flagged {
		if open[resolved] || p.pulledWhole.Load() {
			continue
		}
		path := pathOf(s.uriOf(resolved))
		if wanted[path] = true; !sweeping {
			continue
		}
		var state string
		if info, err := os.Stat(resolved); err == nil {
			state = fmt.Sprint(info.Size(), info.ModTime())
		}
		s.push(path, state, func() *document { return s.onDisk(resolved) })
	}
	for path, last := range p.sent {
		if !wanted[path] {
			if delete(p.sent, path); !last.empty {
				s.notify(wire.MethodTextDocumentPublishDiagnostics, &wire.PublishDiagnosticsParams{URI: last.uri, Diagnostics: []wire.Diagnostic{}})
			}
		}
	}
}

func (s *server) reloadFindings() error {
	p := &s.publisher
	version, err := s.engine.Store.FindingsVersion()
	if err != nil {
		return err
	}
	if p.findingsVersion != version && s.client.pulls && (p.pulledWhole.Load() || len(s.openDocuments()) > 0) {
		s.background.Go(func() { _ = s.conn.Call(s.life, wire.MethodWorkspaceDiagnosticRefresh, nil, nil) }) // then the next edit brings them
	}
	p.findingsVersion = version
	p.flagged, err = s.flagged()
	return err
}

// flagged lists the files in the folders that have findings.
func (s *server) flagged() (map[string]bool, error) {
	files := map[string]bool{}
	for _, f := range s.folderList() {
		paths, err := s.engine.Store.Flagged(f.resolved)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			files[path] = true
		}
	}
	return files, nil
}

// push answers each version of an open file, and otherwise speaks only of a change.
func (s *server) push(path string, basis any, read func() *document) {
	p := &s.publisher
	last, known := p.sent[path]
	if last.basis == basis && last.findingsVersion == p.findingsVersion {
		return
	}
	d := read()
	all, digest := s.diagnose(d)
	params := wire.PublishDiagnosticsParams{URI: d.uri, Diagnostics: all}
	changed := digest != last.digest && (known || len(all) > 0)
	if d.version != nil {
		params.Version, changed = wire.NewOptional(*d.version), changed || last.basis != basis
	}
	p.sent[path] = publication{d.uri, digest, len(all) == 0, basis, p.findingsVersion}
	if changed {
		s.notify(wire.MethodTextDocumentPublishDiagnostics, &params)
	}
}
