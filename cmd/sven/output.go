package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/urfave/cli/v3"

	"sven/agent/headless"
	"sven/cmd/internal/console"
	"sven/cmd/internal/wizard"
)

func warn(text string) { fmt.Fprintln(os.Stderr, "[sven:warn]", text) }

func warnf(format string, args ...any) { headless.Tag(os.Stderr, "warn", format, args...) }

func warnEach(warnings []string) {
	for _, warning := range warnings {
		warn(warning)
	}
}

// warnSafely is for text that may quote a file or a stranger.
func warnSafely(text string) { warn(console.Safe(text)) }

func say(format string, args ...any) { wizard.Say(os.Stdout, format, args...) }

func printOutcome(text string, err error) error {
	if err == nil {
		_, err = fmt.Println(console.Safe(text))
	}
	return err
}

// printOrQuit keeps saved text from steering a terminal, and ends sven quietly when the reader has had enough.
func printOrQuit(text string) error {
	if console.IsTerminal(os.Stdout) {
		text = console.Safe(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	_, err := os.Stdout.WriteString(text)
	if errors.Is(err, syscall.EPIPE) {
		return exitError{code: 0}
	}
	return err
}

// safeWriter keeps the model's text from steering the terminal on which sven also asks for approval.
type safeWriter struct{ terminal io.Writer }

func (w safeWriter) Write(data []byte) (int, error) {
	_, err := io.WriteString(w.terminal, console.Safe(strings.ReplaceAll(string(data), "\r\n", "\n")))
	return len(data), err
}

// modelOutput is standard output, for what a model says.
func modelOutput() io.Writer {
	if console.IsTerminal(os.Stdout) {
		return safeWriter{os.Stdout}
	}
	return os.Stdout
}

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

func printJSON(value any) error { return printJSONLine(value, jsontext.WithIndent("  ")) }

func printJSONLine(value any, options ...json.Options) error {
	data, err := json.Marshal(value, append(options, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))...)
	if err == nil {
		_, err = fmt.Printf("%s\n", data)
	}
	return err
}

func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

func printColumns(rows [][]string) error {
	var text strings.Builder
	table := newTable(&text)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = wizard.Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // into memory
	_, err := fmt.Print(text.String())
	return err
}

func printRows(rows [][2]string) {
	for _, row := range rows {
		if row[1] != "" {
			fmt.Printf("  %-10s %s\n", row[0], row[1])
		}
	}
}
