package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	at "sven/agent/agenttest"
)

// bareHost is an MCP client for any server. While its clock runs it only writes
// a line and reads one, into memory that it already has.
type bareHost struct {
	*bench
	cmd   *exec.Cmd
	input io.WriteCloser
	lines *bufio.Reader
	// meta is the member that each call has in the new era.
	meta string
	id   int
}

func (b *bench) bareHost(cmd *exec.Cmd, era string) *bareHost {
	input, err := cmd.StdinPipe()
	b.must(err)
	output, err := cmd.StdoutPipe()
	b.must(err)
	b.must(cmd.Start())
	h := &bareHost{bench: b, cmd: cmd, input: input, lines: bufio.NewReaderSize(output, 32<<20)}
	if era == at.NewEra {
		h.meta = fmt.Sprintf(`,"_meta":{"%sprotocolVersion":%q,"%[1]sclientCapabilities":{}}`, "io.modelcontextprotocol/", era)
		return h
	}
	h.request("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, era))
	_, err = io.WriteString(input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	b.must(err)
	return h
}

func (h *bareHost) close() {
	_ = h.input.Close()
	_ = h.cmd.Wait() // all its answers have come
}

// request returns an answer that is good until the next one.
func (h *bareHost) request(method, params string) (took time.Duration, answer []byte) {
	h.id++
	line := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", h.id, method, params)
	start := time.Now()
	_, err := h.input.Write(line)
	if err == nil {
		answer, err = h.lines.ReadSlice('\n')
	}
	took = time.Since(start)
	h.must(err)
	return took, answer
}

// call returns the text of a tool's result.
func (h *bareHost) call(tool string, args any) (time.Duration, string) {
	took, line := h.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s%s}`, tool, at.JSON(args), h.meta))
	var answer struct {
		Result struct {
			Content []struct{ Text string }
			IsError bool
		}
	}
	h.must(json.Unmarshal(line, &answer, json.MatchCaseInsensitiveNames(true)))
	if answer.Result.IsError || answer.Result.Content == nil {
		h.Fatalf("%s %v: %.2000s", tool, args, line)
	}
	return took, answer.Result.Content[0].Text
}

func (h *bareHost) cpu() time.Duration { return processorTime(h.cmd.Process.Pid) }

func (h *bareHost) residentMB() float64 { return residentMB(strconv.Itoa(h.cmd.Process.Pid)) }
