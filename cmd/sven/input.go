package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"sven/agent/headless"
	"sven/cmd/internal/console"
	"sven/index/charset"
	"sven/protocol"
)

const (
	maxInput = 8 << 20
	// patience is how long sven waits for input before it says so.
	patience = 3 * time.Second
)

// awaitInput runs a read that may never end, as of a pipe. It says so after a while, and gives way to Ctrl-C and timeouts.
func awaitInput[T any](ctx context.Context, reminder string, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	defer time.AfterFunc(patience, func() { headless.Tag(os.Stderr, "info", "%s", reminder) }).Stop()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		stopped := headless.Stopped(ctx)
		if stopped.Code == headless.ExitInterrupted {
			headless.Tag(os.Stderr, "interrupted", "Nothing was run.")
		}
		return none, exitError{stopped.Code, stopped.Err}
	}
}

func readPiped(ctx context.Context) (string, error) {
	if console.IsTerminal(os.Stdin) {
		return "", nil
	}
	return awaitInput(ctx, "Waiting for the end of standard input. If there is none to give, add </dev/null.", func() (string, error) {
		input := bufio.NewReader(os.Stdin)
		if len(os.Args) == 1 && opensProtocol(input) {
			return "", usageError("an editor or an MCP host has started sven with no arguments; in its settings give sven `acp serve`, `mcp serve` or `lsp serve`, or run `sven editors install NAME`")
		}
		text, err := decodeText(input, "standard input", maxInput)
		if err != nil {
			return "", usageError("%w; save it to a file, and name the file in the prompt", err)
		}
		return strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD"), nil
	})
}

// opensProtocol reports whether the input starts as a client of ACP, MCP or LSP does, which would never end it.
func opensProtocol(input *bufio.Reader) bool {
	_, _ = input.Peek(1) // the next read fails in the same way
	start, _ := input.Peek(input.Buffered())
	if bytes.HasPrefix(start, []byte("Content-Length: ")) {
		return true
	}
	var request struct {
		Version string `json:"jsonrpc"`
		Method  string `json:"method"`
	}
	return json.Unmarshal(start, &request) == nil && request.Version != "" && (request.Method == "initialize" || request.Method == "server/discover")
}

// takeStdio is for a door. A person who has started one by hand is told why nothing happens.
func takeStdio(client string) (input, output *os.File, err error) {
	if console.IsTerminal(os.Stdin) {
		headless.Tag(os.Stderr, "info", "This waits for %s, which should start it: see sven editors --help. Ctrl-C leaves.", client)
	}
	return protocol.TakeStdio()
}

func readText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return decodeText(file, path, limit)
}

// decodeText reads at most limit bytes, which is a whole number of MiB.
func decodeText(from io.Reader, name string, limit int64) (string, error) {
	switch text, isText, err := charset.ReadAll(from, limit); {
	case err != nil && !errors.Is(err, charset.ErrTooLong):
		return "", err
	case err != nil && isText:
		return "", fmt.Errorf("%s is over the limit of %d MiB", name, limit>>20)
	case isText && !strings.Contains(text, "\x00"):
		return text, nil
	}
	return "", fmt.Errorf("%s is binary, and sven takes up to %d MiB of text, such as UTF-8", name, limit>>20)
}
