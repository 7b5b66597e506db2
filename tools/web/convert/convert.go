// Package convert turns HTML and PDF into text. It works in a process of its own, since a bad
// file can make the parsers loop, overflow the stack or take all memory, and Go can stop none of that.
package convert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	timeLimit   = 30 * time.Second
	memoryLimit = 1 << 30
	stackLimit  = 64 << 20
)

// Format is what a file is written in.
type Format string

// HTML is in UTF-8.
const (
	HTML Format = "HTML"
	PDF  Format = "PDF"
)

// Document is a file's readable part.
type Document struct{ Title, Text string }

type answer struct {
	Document
	Fault string
}

// Run converts a file from an address. With the arguments in command, sven's binary must call Serve.
func Run(ctx context.Context, command, environ []string, format Format, address string, file []byte) (Document, error) {
	self, err := os.Executable()
	if err != nil {
		return Document{}, err
	}
	worker := exec.CommandContext(ctx, self, command...)
	worker.Env, worker.Dir = environ, "/"
	worker.Stdin = io.MultiReader(bytes.NewBufferString(fmt.Sprintf("%s\n%s\n", format, address)), bytes.NewReader(file))
	output, err := worker.Output()
	var got answer
	switch _, crashed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return Document{}, ctx.Err()
	case crashed:
		got.Fault = fmt.Sprintf("it is damaged, or needs more than %v or %d MiB", timeLimit, memoryLimit>>20)
	case err != nil:
		got.Fault = err.Error()
	default:
		err = json.Unmarshal(output, &got)
	}
	if got.Fault != "" {
		err = fmt.Errorf("this %s cannot be read: %s; look for another source", format, got.Fault)
	}
	return got.Document, err
}

// Serve is the other end of Run. It ends the process if that passes a limit.
func Serve() error {
	out := os.Stdout
	os.Stdout = os.Stderr // the PDF library prints its complaints
	debug.SetMaxStack(stackLimit)
	debug.SetGCPercent(400) // the parsers make much garbage, and the process is short-lived
	debug.SetMemoryLimit(memoryLimit / 2)
	go enforceLimits()
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	format, input, _ := bytes.Cut(input, []byte("\n"))
	address, file, _ := bytes.Cut(input, []byte("\n"))
	var got answer
	if Format(format) == PDF {
		got.Document, err = readPDF(file)
	} else {
		got.Document, err = readHTML(file, string(address))
	}
	if err != nil {
		got.Fault = err.Error()
	}
	return json.MarshalWrite(out, got, jsontext.AllowInvalidUTF8(true))
}

func enforceLimits() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for begun := time.Now(); time.Since(begun) < timeLimit; time.Sleep(20 * time.Millisecond) {
		if metrics.Read(heap); heap[0].Value.Uint64() > memoryLimit {
			break
		}
	}
	os.Exit(1)
}
