package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v3"

	"sven/tools/neat"
)

// candidate is a word to offer. One that ends in a slash is only the start of a word.
type candidate struct{ value, about string }

// completion is a command line that is being typed.
type completion struct {
	command *cli.Command
	// within names the top-level command, of which command may be a part.
	within string
	// flags are the command's own, and those that it inherits.
	flags     []cli.Flag
	arguments []string
	// awaited is the flag whose value is being typed.
	awaited    cli.Flag
	flagsEnded bool
	config     string
	// typed is the word so far. lead is the --flag= before it.
	lead, typed string
	// kind is words, or files or folders for the shell to list.
	kind string
}

// printCandidates takes the words up to the cursor. It prints the kind, and then a value, a tab and a description on each line.
func printCandidates(_ context.Context, command *cli.Command) error {
	c := readCommandLine(root(), command.Args().Slice())
	offered := c.candidates()
	var out strings.Builder
	fmt.Fprintln(&out, c.kind)
	seen := map[string]bool{}
	for _, found := range offered {
		if strings.HasPrefix(found.value, c.typed) && !seen[found.value] && needsNoQuotes(found.value) {
			seen[found.value] = true
			fmt.Fprintf(&out, "%s%s\t%s\n", c.lead, found.value, neat.Line(found.about))
		}
	}
	_, err := os.Stdout.WriteString(out.String())
	return err
}

// needsNoQuotes keeps a name from a project's configuration or a server's list from putting shell syntax on the line.
func needsNoQuotes(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+", r)
	})
}

func readCommandLine(root *cli.Command, words []string) *completion {
	c := &completion{command: root, flags: root.Flags, kind: "words"}
	if len(words) == 0 {
		return c
	}
	for _, word := range words[:len(words)-1] {
		c.read(strings.Trim(word, `"'`))
	}
	c.typed = words[len(words)-1]
	if c.isFlag(c.typed) {
		c.awaited = nil
		if name, value, joined := strings.Cut(c.typed, "="); joined {
			c.awaited, c.lead, c.typed = c.flag(name), name+"=", value
		}
	}
	c.typed = strings.TrimLeft(c.typed, `"'`)
	return c
}

// isFlag lets a flag follow --resume, whose value is optional.
func (c *completion) isFlag(word string) bool {
	return strings.HasPrefix(word, "-") && !c.flagsEnded && (c.awaited == nil || c.awaited.Names()[0] == "resume")
}

func (c *completion) read(word string) {
	switch sub := c.command.Command(word); {
	case c.isFlag(word):
		name, value, joined := strings.Cut(word, "=")
		c.awaited, c.flagsEnded = c.flag(name), word == "--"
		if joined && c.awaited != nil {
			c.take(value)
		}
	case c.awaited != nil:
		c.take(word)
	case sub != nil && len(c.arguments) == 0 && !c.flagsEnded:
		c.command, c.within = sub, cmp.Or(c.within, sub.Name)
		c.flags = slices.Concat(sub.Flags, slices.DeleteFunc(slices.Clone(c.flags), func(flag cli.Flag) bool {
			local, ok := flag.(cli.LocalFlag)
			return ok && local.IsLocal()
		}))
	case word == "help" && c.within == "" && len(c.arguments) == 0 && !c.flagsEnded: // a command's name follows
	default:
		c.arguments = append(c.arguments, word)
	}
}

func (c *completion) take(value string) {
	if c.awaited.Names()[0] == "config" {
		c.config = value
	}
	c.awaited = nil
}

// flag finds the flag that a word names, if it takes a value.
func (c *completion) flag(word string) cli.Flag {
	i := slices.IndexFunc(c.flags, func(flag cli.Flag) bool { return slices.Contains(flag.Names(), strings.TrimLeft(word, "-")) })
	if i < 0 {
		return nil
	}
	if documented, ok := c.flags[i].(cli.DocGenerationFlag); !ok || !documented.TakesValue() {
		return nil
	}
	return c.flags[i]
}

func flagUsage(flag cli.Flag) string {
	if documented, ok := flag.(cli.DocGenerationFlag); ok {
		return documented.GetUsage()
	}
	return ""
}

func (c *completion) candidates() (offered []candidate) {
	switch {
	case c.awaited != nil:
		return c.flagValues()
	case c.lead != "":
		return nil
	case c.isFlag(c.typed):
		for _, flag := range slices.Concat(c.flags, []cli.Flag{cli.HelpFlag}) {
			if visible, ok := flag.(cli.VisibleFlag); ok && visible.IsVisible() {
				offered = append(offered, flagSpellings(flag, c.typed)...)
			}
		}
		if c.command.Version != "" {
			offered = append(offered, flagSpellings(cli.VersionFlag, c.typed)...)
		}
		return offered
	case len(c.arguments) == 0 && !c.flagsEnded:
		for _, sub := range c.command.VisibleCommands() {
			offered = append(offered, candidate{sub.Name, sub.Usage})
		}
	}
	return append(offered, c.argumentValues()...)
}

// flagSpellings gives a flag's long name, or its letter if that is what was typed.
func flagSpellings(flag cli.Flag, typed string) []candidate {
	name := "--" + flag.Names()[0]
	if len(typed) == 2 && slices.Contains(flag.Names(), typed[1:]) {
		name = typed
	}
	return []candidate{{name, strings.ReplaceAll(flagUsage(flag), "`", "")}}
}
