package protocol

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

var testDialect = Dialect{CancelMethod: "$/cancel_request", CancelKey: "requestId", ExitMethod: "exit"}

func serve(ctx context.Context, in io.Reader, out io.Writer, framing Framing) {
	dialect := testDialect
	dialect.Framing = framing
	conn := NewConn(in, out, dialect)
	conn.Serve(ctx, func(ctx context.Context, request *Request) (any, error) {
		switch request.Method {
		case "echo":
			return json.RawMessage(request.Params), nil
		case "wait":
			request.Release()
			<-ctx.Done()
			return nil, ctx.Err()
		case "ask":
			var answer string
			err := conn.Call(ctx, "question", nil, &answer)
			return answer, err
		case "panic":
			panic("boom")
		}
		return nil, nil
	})
}

// summarize gives "id result" or "id code" for each message.
func summarize(t *testing.T, out io.Reader, framing Framing) []string {
	var got []string
	for in := bufio.NewReader(out); ; {
		frame, err := framing.read(in)
		if err != nil {
			return got
		}
		var message struct {
			ID, Result json.RawMessage
			Error      *struct{ Code int }
		}
		if err := json.Unmarshal(frame, &message); err != nil {
			t.Fatalf("wrote %q: %v", frame, err)
		}
		if message.Error != nil {
			message.Result = fmt.Append(nil, message.Error.Code)
		}
		got = append(got, fmt.Sprintf("%s %s", message.ID, message.Result))
	}
}

func request(id, method string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q}`, id, method)
}

func TestEachRequestGetsOneAnswerAndServingGoesOn(t *testing.T) {
	for name, test := range map[string]struct{ in, want string }{
		"zero id":        {request("0", "x"), "0 {}"},
		"negative id":    {request("-7", "x"), "-7 {}"},
		"huge id":        {request("123456789012345678901234567890", "x"), "123456789012345678901234567890 {}"},
		"fractional id":  {request("1.50", "x"), "1.50 {}"},
		"string id":      {request(`"a\"<é"`, "x"), `"a\"<é" {}`},
		"empty id":       {request(`""`, "x"), `"" {}`},
		"null id":        {request("null", "x"), "null {}"},
		"object id":      {request("{}", "x"), "null -32600"},
		"not JSON":       {"{oops", "null -32700"},
		"batch":          {"[" + request("1", "x") + "]", "null -32600"},
		"scalar":         {"7", "null -32600"},
		"no method":      {`{"jsonrpc":"2.0","id":1}`, "1 -32600"},
		"no version":     {`{"id":1,"method":"x"}`, "1 -32600"},
		"notification":   {`{"jsonrpc":"2.0","method":"panic"}`, ""},
		"stray answer":   {`{"jsonrpc":"2.0","id":99,"result":1}`, ""},
		"stray error":    {`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":""}}`, ""},
		"unknown cancel": {`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":5}}`, ""},
		"panic":          {request("1", "panic"), "1 -32603"},
		"params":         {`{"jsonrpc":"2.0","id":1,"method":"echo","params":[1]}`, "1 [1]"},
		"too large":      {strings.Repeat("x", MaxMessage+3), "null -32600"},
	} {
		for _, framing := range []Framing{Lines, Headers} {
			t.Run(fmt.Sprint(name, framing), func(t *testing.T) {
				in := append(framing.frame([]byte(test.in)), framing.frame([]byte(request(`"next"`, "x")))...)
				var out bytes.Buffer
				serve(t.Context(), bytes.NewReader(in), &out, framing)
				want := strings.TrimPrefix(test.want+`|"next" {}`, "|")
				if got := strings.Join(summarize(t, &out, framing), "|"); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			})
		}
	}
}

func TestLinesAsShellsWriteThem(t *testing.T) {
	var out bytes.Buffer
	serve(t.Context(), strings.NewReader("\uFEFF"+request("1", "x")+"\r\n\r\n\n"+request("2", "x")), &out, Lines)
	if got := strings.Join(summarize(t, &out, Lines), "|"); got != "1 {}|2 {}" {
		t.Error(got)
	}
}

func TestCancelsAndAnswersPassAWaitingHandler(t *testing.T) {
	in, send := io.Pipe()
	received, out := io.Pipe()
	go serve(t.Context(), in, out, Lines)
	defer send.Close()
	lines := bufio.NewScanner(received)
	for _, step := range [][2]string{
		{request("1", "wait") + "\n" + request("2", "ask"), `"method":"question"`},
		{`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":1}}`, `{"id":1,"error":{"code":-32800`},
		{`{"jsonrpc":"2.0","id":1,"result":"yes","error":null}`, `{"id":2,"result":"yes"`},
		{request("3", "ask"), `"method":"question"`},
		{`{"jsonrpc":"2.0","id":2,"error":"no"}`, `malformed`},
		{request("4", "ask"), `"method":"question"`},
		{`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":4}}`, `"params":{"requestId":3}`},
	} {
		fmt.Fprintln(send, step[0])
		if !lines.Scan() || !strings.Contains(lines.Text(), step[1]) {
			t.Fatalf("after %s got %s, want %s", step[0], lines.Text(), step[1])
		}
	}
	_ = received.Close()
}

func FuzzNoInputStopsTheServer(f *testing.F) {
	for _, seed := range []string{request("1", "x"), "[]", `{"id":1,"error":{}}`, `{"id":1,"result":1e999}`, "Content-Length: 2\r\n\r\n{}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		serve(t.Context(), strings.NewReader(input), io.Discard, Headers)
		var out bytes.Buffer
		serve(t.Context(), strings.NewReader(input+"\n"+request(`"last"`, "x")), &out, Lines)
		if !strings.Contains(strings.Join(summarize(t, &out, Lines), "|"), `"last" {}`) {
			t.Errorf("no answer after %q", input)
		}
	})
}

func TestExitEndsServeBehindAnswersThatNobodyReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, peer := io.Pipe()
		defer peer.Close()
		unread, out := io.Pipe()
		defer unread.Close()
		go fmt.Fprint(peer, `{"jsonrpc":"2.0","id":1,"method":"echo","params":1}`+"\n"+`{"jsonrpc":"2.0","method":"exit"}`+"\n")
		serve(t.Context(), in, out, Lines) // a wait without end fails the test as a deadlock
	})
}
