package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"sven/cmd/internal/console"
	"sven/tools/spelling"
)

// asFlag turns `sven help [COMMAND...]` and `sven version` into their flags. With other words they are a prompt.
func asFlag(root *cli.Command, args []string) []string {
	if len(args) == 2 && args[1] == "version" {
		return []string{args[0], "--version"}
	}
	if len(args) < 2 || args[1] != "help" {
		return args
	}
	command := root
	for _, name := range args[2:] {
		if command = command.Command(name); command == nil {
			return args
		}
	}
	return slices.Concat(args[:1], args[2:], []string{"--help"})
}

// wordsAreMarked reports whether the user has said with -- where the text starts, which leaves nothing to guess.
func wordsAreMarked() bool { return slices.Contains(os.Args, "--") }

// checkForSlip keeps a mistyped command from running as a task. A script, whose prompt can be anything, is only warned.
func (in invocation) checkForSlip() error {
	words := in.Args().Slice()
	if len(words) == 0 || in.IsSet("file") || in.IsSet("resume") || wordsAreMarked() {
		return nil
	}
	switch meant := commandMeant(in.Command, words); {
	case meant == "":
	case console.IsTerminal(os.Stdin, os.Stderr):
		return usageError("did you mean `sven %s`? To give these words to the model as a task, put -- before them", meant)
	default:
		warnf("These words go to the model as a task; did you mean `sven %s`? Put -- before them to end this warning.", meant)
	}
	return nil
}

// refuseUnreadFlags is for the library's habit of reading no flag after a word that names a command, or that starts as "- " does.
// Otherwise `sven fix the node test --mode plan` would run in agent mode.
func refuseUnreadFlags(command *cli.Command) error {
	if command.StopOnNthArg != nil || wordsAreMarked() {
		return nil
	}
	for _, word := range command.Args().Slice() {
		typed, _, _ := strings.Cut(word, "=")
		if !strings.HasPrefix(typed, "-") {
			continue
		}
		for _, flag := range flagsOf(command) {
			if slices.Contains(flag.Names(), strings.TrimLeft(typed, "-")) {
				return usageError("%s would be taken for text there; put flags first, and a prompt in quotes", typed)
			}
		}
	}
	return nil
}

func flagsOf(command *cli.Command) []cli.Flag {
	return slices.Concat(command.VisibleFlags(), command.VisiblePersistentFlags())
}

// checkPromptIsWhole keeps `sven what does --yolo do` from switching approvals off, and asking "what does do".
func (in invocation) checkPromptIsWhole() error {
	words := in.Args().Slice()
	if len(words) < 2 || wordsAreMarked() {
		return nil
	}
	for at := range len(os.Args) - len(words) + 1 {
		if slices.Equal(os.Args[at:at+len(words)], words) {
			return nil
		}
	}
	return usageError("a flag stands among the words of the prompt; put the prompt in quotes, and flags before or after it")
}

// commandMeant returns the arguments that a prompt's words most likely stand for, or "".
func commandMeant(root *cli.Command, words []string) string {
	first, last := strings.ToLower(words[0]), words[len(words)-1]
	if len(words) == 1 && slices.Contains([]string{"login", "setup"}, first) {
		return "model"
	}
	if (len(words) == 1 || len(words) == 2 && first == "run") && strings.EqualFold(filepath.Ext(last), ".md") {
		if _, err := os.Stat(last); err == nil {
			return "--file " + last
		}
	}
	for _, command := range root.VisibleCommands() {
		if !spelling.Nearly(first, command.Name) {
			continue
		}
		if len(words) == 1 && (len(command.Name) >= spelling.Distinctive || strings.HasPrefix(command.Name, first)) || len(words) > 1 && command.Command(words[1]) != nil {
			return strings.Join(append([]string{command.Name}, words[1:]...), " ")
		}
	}
	return ""
}

// explainUsage words the library's complaints about flags as sven's own are.
func explainUsage(_ context.Context, command *cli.Command, err error, _ bool) error {
	complaint, remedy := err.Error(), "see "+command.FullName()+" --help"
	if name, unknown := strings.CutPrefix(complaint, "flag provided but not defined: -"); unknown {
		if strings.ContainsAny(name, " \n") {
			return usageError("an argument that starts with a dash is read as a flag; put -- before it, and flags before that")
		}
		var known []string
		for _, flag := range flagsOf(command) {
			known = append(known, dashed(flag.Names()[0]))
		}
		if len(name) > 2 {
			remedy = spelling.Remedy(dashed(name), known, remedy)
		}
		return usageError("there is no flag %s; %s", dashed(name), remedy)
	}
	if parts := regexp.MustCompile(`(?s)^invalid value (".*") for flag -([\w-]+): (.*)`).FindStringSubmatch(complaint); parts != nil {
		value, name, reason := parts[1], parts[2], parts[3]
		if strings.HasPrefix(reason, "strconv.ParseInt") || strings.HasPrefix(reason, "strconv.ParseUint") {
			reason = "it takes a whole number, with no unit"
			if strings.HasSuffix(complaint, "out of range") {
				reason = "that is too large"
			}
		}
		complaint = fmt.Sprintf("%s cannot be %s: %s", dashed(name), value, reason)
		if reason == "can't duplicate this flag" {
			complaint = dashed(name) + " can be given only once"
		}
	}
	return usageError("%s; %s", complaint, remedy)
}

func dashed(flag string) string {
	if len(flag) == 1 {
		return "-" + flag
	}
	return "--" + flag
}
