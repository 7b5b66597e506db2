package permission

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sven/index/charset"
	"sven/index/filestamp"
)

// Placeholder stands where a secret was.
const Placeholder = "[secret hidden by sven]"

// Secrets masks the values that are known to be secret. It is safe for concurrent use.
type Secrets struct {
	places *Places

	refreshing sync.Mutex
	begun      atomic.Int64 // counts refreshes

	mu     sync.Mutex
	values map[string]bool // only grows: an old value may still show in a diff
	files  map[string]filestamp.Stamp

	longestFirst atomic.Pointer[[]string]
}

// NewSecrets starts from known values and the process environment. It reads
// credential files at the first Mask or Refresh.
func NewSecrets(places *Places, environ, known []string) *Secrets {
	s := &Secrets{places: places, values: map[string]bool{}, files: map[string]filestamp.Stamp{}}
	s.learn(known)
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		s.learn(urlPasswords(value))
		if holdsSecret(name) {
			s.learn([]string{value})
		}
	}
	return s
}

// Refresh picks up new and changed credential files. Callers that wait together share one look.
func (s *Secrets) Refresh() {
	earlier := s.begun.Load()
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	if !s.begun.CompareAndSwap(earlier, earlier+1) {
		return
	}
	survey := s.places.Survey()
	files := slices.DeleteFunc(slices.Concat(survey.Hidden, survey.Obeyed), func(path string) bool {
		// A remote's URL in git's config may hold a token.
		return withinAnyFold(s.places.credentials, path) || !s.places.secretEntry(path) && !strings.HasSuffix(path, "/.git/config")
	})
	files = append(files, survey.masked...)
	for name := range strings.FieldsSeq(loginFiles) {
		files = append(files, filepath.Join(s.places.Home, name))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range files {
		if now := filestamp.Of(path); now != s.files[path] {
			s.files[path] = now.ToRemember()
			text, _ := smallFile(path)
			s.learn(secretsInFile(filepath.Base(path), text))
			// A command shows the bytes as they are stored, and the file tools show them decoded.
			if decoded, _ := charset.Text([]byte(text)); decoded != text {
				s.learn(secretsInFile(filepath.Base(path), decoded))
			}
		}
	}
	if old := s.longestFirst.Load(); old == nil || len(*old) != len(s.values) {
		values := slices.SortedFunc(maps.Keys(s.values), func(a, b string) int {
			return cmp.Or(len(b)-len(a), strings.Compare(a, b))
		})
		s.longestFirst.Store(&values)
	}
}

// learn takes a value of several lines line by line, as tools print it.
func (s *Secrets) learn(values []string) {
	for _, value := range values {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); !ordinary(line) {
				s.values[strings.Clone(line)] = true
			}
		}
	}
}

// Mask replaces each secret in text with Placeholder.
func (s *Secrets) Mask(text string) string {
	if s.longestFirst.Load() == nil {
		s.Refresh()
	}
	return MaskValues(text, *s.longestFirst.Load())
}

// MaskValues replaces each of the values in text with Placeholder, in their order.
func MaskValues(text string, values []string) string {
	for _, value := range values {
		text = strings.ReplaceAll(text, value, Placeholder)
	}
	return text
}

// Environ returns the environment for a command. It drops the variables that
// are withheld, are named like secrets, or hold a known value or a URL with a
// password, unless a pattern in pass names them.
func Environ(environ, pass, withheld, known []string) []string {
	known = slices.DeleteFunc(slices.Clone(known), ordinary)
	// Never nil, which os/exec takes to mean the whole environment.
	return slices.DeleteFunc(append([]string{}, environ...), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc(pass, func(pattern string) bool { return match(pattern, name) }) {
			return false
		}
		return slices.Contains(withheld, name) || namedLikeSecret(nameWords(name)) || len(urlPasswords(value)) > 0 ||
			slices.ContainsFunc(known, func(secret string) bool { return strings.Contains(value, secret) })
	})
}
