package headless

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sven/agent/workflow"
	"sven/index/gitdir"
	"sven/tools/permission"
)

// sealSuffix names the file beside a cached answer that ties it to its question.
const sealSuffix = ".sum"

// cacheEntry is the place of one step's answer. It is nil for a step that has none.
type cacheEntry struct {
	*run
	key, path string
	// question is a digest of all that the answer depends on, but for the project's files.
	question string
}

func digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (r *run) cacheEntry(s *step) *cacheEntry {
	if s.CacheKey == "" {
		return nil
	}
	state := r.session.State()
	entry := &cacheEntry{run: r, key: r.fill(s, s.CacheKey), question: digest(r.said, s.Input, string(state.Mode), state.Model, r.schemaOf(s).instruction())}
	if !entry.locate() {
		return nil
	}
	return entry
}

func (e *cacheEntry) locate() bool {
	var err error
	if e.path, err = workflow.CachePath(e.Workflow.Root, e.key); err != nil {
		e.client.tag("warn", "The cache is not used: %v", err)
	}
	return err == nil
}

// seal also holds the length of the answer's last message.
func (e *cacheEntry) seal(answer string, last int) string {
	return fmt.Sprintf("%d %s\n", last, digest(e.question, answer, fmt.Sprint(last)))
}

// recall gives the step its cached answer, if that was written for the very same question.
func (e *cacheEntry) recall(s *step) bool {
	if e == nil {
		return false
	}
	data, found := readRegular(e.path)
	if !found {
		return false
	}
	sealed, _ := readRegular(e.path + sealSuffix)
	answer, seal := string(data), string(sealed)
	var last int
	_, _ = fmt.Sscan(seal, &last) // a damaged seal does not match
	switch {
	case seal != e.seal(answer, last) || last < 0 || last > len(answer):
		e.client.tag("info", "The cached answer for %q is not used: it was edited, or was given to another text, model, mode or earlier conversation.", e.key)
	case e.committed():
		e.client.tag("warn", "The cached answer for %q is not used: git tracks it, so anyone may have written it. Add .sven/cache/ to .gitignore, and untrack it.", e.key)
	default:
		s.Answer, s.Last = answer, answer[len(answer)-last:]
		return true
	}
	return false
}

func readRegular(path string) (data []byte, found bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	data, err := os.ReadFile(path)
	return data, err == nil
}

func (e *cacheEntry) committed() (tracked bool) {
	if git := gitdir.Of(e.Workflow.Root); git != "" {
		name, _ := filepath.Rel(e.Workflow.Root, e.path) // one is within the other
		gitdir.Tracked(git, func(path []byte) { tracked = tracked || strings.EqualFold(string(path), name) })
	}
	return tracked
}

// keep writes the answer of a step that went well. A cache that cannot be written fails no run.
func (e *cacheEntry) keep(s *step) {
	switch {
	case e == nil || s.Answer == "" || !e.locate(): // a command may have planted a link meanwhile
		return
	case s.Failures > 0:
		e.client.tag("info", "The answer for %q is not cached, since a tool call failed.", e.key)
		return
	}
	path := permission.Resolve(e.path)
	err := replace(path, plain(s.Answer))
	if err == nil {
		err = replace(path+sealSuffix, plain(e.seal(s.Answer, len(s.Last))))
	}
	if err != nil {
		e.client.tag("warn", "The answer for %q is not cached: %v", e.key, err)
		return
	}
	e.client.tag("cache:write", "key=%q path=%s", e.key, e.path)
}
