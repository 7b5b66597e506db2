//go:build e2e

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	at "sven/agent/agenttest"
	"sven/tools/permission"
)

// suiteFixtures turns the tools that the conformance suite expects into calls of sven's own.
var suiteFixtures = map[string][2]string{
	"test_simple_text":                          {"read_file", `{"path":"a.txt"}`},
	"test_image_content":                        {"read_file", `{"path":"p.png"}`},
	"test_error_handling":                       {"read_file", `{"path":"absent"}`},
	"test_tool_with_progress":                   {"shell", `{"command":"for n in 1 2 3 4 5 6; do echo $n; sleep 0.3; done"}`},
	"test_elicitation":                          {"write_file", guardedWrite},
	"test_input_required_result_elicitation":    {"write_file", guardedWrite},
	"test_input_required_result_request_state":  {"write_file", guardedWrite},
	"test_input_required_result_tampered_state": {"write_file", guardedWrite},
	"test_input_required_result_capabilities":   {"write_file", guardedWrite},
	"test_input_required_result_multi_round":    {"write_file", guardedWrite},
	"test_input_required_result_list_roots":     {"list_dir", `{}`},
	"test_streaming_elicitation":                {"write_file", guardedWrite},
	"test_logging_tool":                         {"list_dir", `{}`},
}

// suiteFront puts two stdio servers behind streamable HTTP: one with a fixed workspace, and one that asks for roots.
type suiteFront struct{ fixed, rooted *at.Editor }

func (f suiteFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var message at.Frame
	if r.Method != http.MethodPost || json.Unmarshal(body, &message) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	sven, line := f.fixed, string(body)
	var params map[string]any
	_ = json.Unmarshal(message.Params, &params)
	if name, _ := params["name"].(string); suiteFixtures[name] != [2]string{} {
		params["name"], params["arguments"] = suiteFixtures[name][0], json.RawMessage(suiteFixtures[name][1])
		line = fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":%s}`, message.ID, at.JSON(params))
		if strings.HasSuffix(name, "_roots") || strings.HasSuffix(name, "_multi_round") {
			sven = f.rooted
		}
	}
	from := len(sven.Frames())
	sven.Send("%s", line)
	if message.Method == "" || message.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if message.Method == "initialize" {
		w.Header().Set("Mcp-Session-Id", "only")
	}
	streaming := false
	sven.Await(from, func(frame at.Frame) bool {
		answers := frame.Method == "" && string(frame.ID) == string(message.ID)
		switch {
		case answers && !streaming:
			w.Header().Set("Content-Type", "application/json")
			if status, ok := map[int]int{-32601: 404, -32602: 400, -32022: 400}[frame.Code()]; ok && r.Header.Get("MCP-Protocol-Version") != at.OldEra {
				w.WriteHeader(status)
			}
			fmt.Fprint(w, frame.Line)
		case answers || frame.Method != "":
			streaming = true
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: message\ndata: %s\n", frame.Line)
			_ = http.NewResponseController(w).Flush()
		}
		return answers
	})
}

func TestServePassesTheConformanceSuite(t *testing.T) {
	inBothEras(t, at.Setup{Sandbox: true, Files: files{"a.txt": "alpha", "p.png": pixel()}}, func(t *testing.T, w *at.World, era string) {
		front := httptest.NewServer(suiteFront{w.LaunchMCP("--workspace", "."), w.LaunchMCP()})
		defer front.Close()
		expected, _ := filepath.Abs("testdata/mcp-server-" + era + ".yaml")
		output := w.Start(w.Command("conformance", "server", "--url", front.URL+"/mcp", "--requirements", era, "--expected-failures", expected))()
		if t.Log(output.Stdout); output.Code != 0 {
			t.Errorf("the suite failed: %s", output.Stderr)
		}
	})
}

func TestServeWorksUnderTheInspector(t *testing.T) {
	inBothEras(t, at.Setup{Files: files{"a.txt": "alpha"}}, func(t *testing.T, w *at.World, era string) {
		inspect := func(args ...string) string {
			name := map[string]string{at.OldEra: "legacy", at.NewEra: "modern"}[era]
			output := w.Start(w.Command("mcp-inspector", append(list{"--cli", at.Binary, "mcp", "serve", "-e", "SCRIPTED_KEY=" + at.Key, "--protocol-era", name, "--method"}, args...)...))()
			if output.Code != 0 {
				t.Errorf("%v: %+v", args, output)
			}
			return output.Stdout
		}
		at.Contains(t, inspect("tools/list"), `"sven_task"`, `"readOnlyHint": true`)
		at.Contains(t, inspect("tools/call", "--tool-name", "grep", "--tool-arg", "pattern=alpha"), "a.txt:1:alpha", `"line": 1`)
		w.Model.Play(write("b.txt", "beta"), at.Say("Written."))
		at.Contains(t, inspect("tools/call", "--tool-name", "sven_task", "--tool-arg", "prompt=Write"), `"answer": "Written."`)
		w.WantFiles(files{"b.txt": "beta"})
	})
}

func TestServeReadsAsManyLinesAsAsked(t *testing.T) {
	var text, want strings.Builder
	for number := 1; number <= 30000; number++ {
		line := fmt.Sprint("\t\"é\" \\ \x1b line ", number)
		fmt.Fprintf(&want, "\nL%d:%s", number, line)
		if text.WriteString(line); number%7000 == 0 {
			text.WriteString(at.Key + "\r")
			want.WriteString(permission.Placeholder)
		}
		text.WriteString("\n")
	}
	inBothEras(t, at.Setup{Files: files{"big": text.String(), "huge": strings.Repeat(strings.Repeat("x", 999)+"\n", 5000)}}, func(t *testing.T, w *at.World, era string) {
		h := w.Host(era, "")
		equal(t, len(hostGets(t, h, "read_file", `{"path":"big"}`, "Continue with offset=").Text()) <= 20000, true)
		equal(t, hostGets(t, h, "read_file", `{"path":"big","limit":50000}`).Text() == want.String()[1:], true)
		hostGets(t, h, "read_file", `{"path":"big","offset":9999,"limit":2}`, "line 9999\nL10000:", "line 10000\n[The file has 30000 lines. Continue with offset=10001.]")
		hostGets(t, h, "read_file", `{"path":"big","offset":30001}`, "!", "the last line is 30000")
		equal(t, len(hostGets(t, h, "read_file", `{"path":"huge","limit":5000}`, "L4000:", "Continue with offset=").Text()) <= 4<<20, true)
	})
}
