package editors

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"sven/tools/parallel"
)

// helixLanguages has a line for each language that sven checks: Helix's name for it, and its servers in Helix 25.07.1.
const helixLanguages = `bash bash-language-server
c clangd
c-sharp omnisharp
cpp clangd
go gopls golangci-lint-lsp
java jdtls
javascript typescript-language-server
jsx typescript-language-server
kotlin kotlin-language-server
lua lua-language-server
markdown marksman markdown-oxide
php intelephense
python ty ruff jedi pylsp
ruby ruby-lsp solargraph
rust rust-analyzer
swift sourcekit-lsp
tsx typescript-language-server
typescript typescript-language-server
yaml yaml-language-server ansible-language-server`

// copiedMark starts a comment that repeats the servers copied from Helix, which shows whether the user has changed the line.
const copiedMark = " # Helix's own: "

// helixSettings is languages.toml. There a language's list of servers replaces Helix's own, so a new list must repeat those.
type helixSettings struct {
	binary string
	// defaults gives a language's servers, or nil if only helixLanguages can say.
	defaults func(language string) []string
}

// askHelix asks the installed Helix, away from the user's and the project's settings.
func askHelix(language string) (servers []string) {
	empty, err := os.MkdirTemp("", "sven-helix-")
	if err != nil {
		return nil
	}
	defer os.RemoveAll(empty)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, program := range []string{"hx", "helix"} {
		cmd := exec.CommandContext(ctx, program, "--health", language)
		cmd.Dir, cmd.Env = empty, append(os.Environ(), "XDG_CONFIG_HOME="+empty, "XDG_CACHE_HOME="+empty)
		output, _ := cmd.Output() // one that is missing names no servers
		for _, line := range regexp.MustCompile(`(?m)^  \S+ ([\w-]+): `).FindAllSubmatch(output, -1) {
			servers = append(servers, string(line[1]))
		}
		if servers != nil {
			break
		}
	}
	return servers
}

func copiedList(servers []string) string {
	return fmt.Sprintf(`language-servers = ["%s", "sven"]%s%s`, strings.Join(servers, `", "`), copiedMark, strings.Join(servers, " "))
}

func languageHead(name string) string { return "\n[[language]]\nname = " + quoted(name) + "\n" }

// language is one [[language]] table.
type language struct {
	name, list statement
	size       int // in statements, with those of its subtables
}

func languagesIn(all []statement) (languages []*language) {
	var last *language
	for _, s := range all {
		switch {
		case s.is("language") && s.header:
			last = &language{}
			languages = append(languages, last)
		case last == nil || !s.under("language"):
			continue
		case s.is("language", "name"):
			last.name = s
		case s.is("language", "language-servers"):
			last.list = s
		}
		last.size++
	}
	slices.Reverse(languages) // so that an edit moves no table that is still to come
	return languages
}

// copied gives the list with its comment, if it is still as sven wrote it.
func (l *language) copied(text string) (span, bool) {
	line := strings.TrimRight(text[l.list.start:l.list.lines(text).end], blanks)
	_, servers, _ := strings.Cut(line, copiedMark)
	return span{l.list.start, l.list.start + len(line)}, line == copiedList(strings.Fields(servers))
}

func (l *language) svenAt() int {
	return slices.IndexFunc(l.list.items, func(server item) bool { return server.name == "sven" })
}

func (h helixSettings) add(text string) (string, error) {
	text, err := h.addServer(ended(text))
	if err != nil {
		return "", err
	}
	all, err := statementsOf(text)
	if err != nil {
		return "", err
	}
	names, lists := h.lists()
	missing := slices.Clone(names)
	for _, l := range languagesIn(all) {
		if at := slices.Index(names, l.name.value.name); at >= 0 {
			if text, err = l.withSven(text, lists[at]); err != nil {
				return "", err
			}
			missing[at] = ""
		}
	}
	var tables strings.Builder
	for at, name := range missing {
		if name != "" {
			tables.WriteString(languageHead(name) + lists[at] + "\n")
		}
	}
	return text + inStyleOf(text, tables.String()), nil
}

// lists gives each language that sven checks, and the line that adds sven to its default servers.
func (h helixSettings) lists() (names, lists []string) {
	rows := strings.Split(helixLanguages, "\n")
	for _, row := range rows {
		names = append(names, strings.Fields(row)[0])
	}
	return names, parallel.Map(runtime.GOMAXPROCS(0), rows, func(row string) string {
		fields := strings.Fields(row)
		if asked := h.defaults(fields[0]); asked != nil {
			return copiedList(asked)
		}
		return copiedList(fields[1:])
	})
}

func (h helixSettings) addServer(text string) (string, error) {
	all, err := parseTOML(text)
	if err != nil {
		return "", err
	}
	for _, s := range all {
		if !s.header && (s.is("language") || s.is("language-server")) {
			return "", faultAt(text, s.start, "sven can add only to [[language]] and [language-server.NAME] tables, and %s is written inline", s.path[0])
		}
	}
	switch at := slices.IndexFunc(all, func(s statement) bool { return s.is("language-server", "sven", "command") }); {
	case at < 0:
		table := "\n[language-server.sven]\ncommand = " + quoted(h.binary) + "\nargs = [\"lsp\", \"serve\"]\n"
		if text == "" {
			table = table[1:]
		}
		return text + inStyleOf(text, table), nil
	case all[at].value.name != h.binary:
		return all[at].value.replace(text, quoted(h.binary)), nil
	}
	return text, nil
}

// withSven adds sven to the language's own list of servers, or else gives it the copied list.
func (l *language) withSven(text, list string) (string, error) {
	switch line, copied := l.copied(text); {
	case l.list.path == nil:
		return insert(text, l.name.lines(text).end, inStyleOf(text, indentAt(text, l.name.start)+list+"\n")), nil
	case copied:
		return line.replace(text, list), nil
	case l.list.header || text[l.list.end-1] != ']' || slices.ContainsFunc(l.list.items, func(server item) bool { return server.name == "" }):
		return "", faultAt(text, l.list.start, "language-servers must be a list of servers, in [ ]")
	case l.svenAt() < 0:
		return l.list.withItem(text, "sven"), nil
	}
	return text, nil
}

func (h helixSettings) remove(text string) (string, error) {
	all, err := parseTOML(text)
	if err != nil {
		return "", err
	}
	for _, l := range languagesIn(all) {
		if line, copied := l.copied(text); copied {
			head := inStyleOf(text, languageHead(l.name.value.name))
			if line = line.lines(text); l.size == 3 && strings.HasSuffix(text[:line.start], "\n"+head) {
				line.start -= len(head)
			}
			text = line.replace(text, "")
		} else if at := l.svenAt(); at >= 0 {
			text = l.list.withoutItem(text, at)
		}
	}
	return removeServer(text)
}

func removeServer(text string) (string, error) {
	all, err := statementsOf(text)
	for _, s := range slices.Backward(all) {
		switch {
		case s.inline && s.is("language-server", "sven"):
			return "", errors.New("language-server is written inline; take sven out of it by hand")
		case !s.inline && s.under("language-server", "sven"):
			lines := s.lines(text)
			if blank := inStyleOf(text, "\n"); s.header && strings.HasSuffix(text[:lines.start], "\n"+blank) {
				lines.start -= len(blank)
			}
			text = lines.replace(text, "")
		}
	}
	return text, err
}
