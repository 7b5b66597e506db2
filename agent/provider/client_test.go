package provider

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sven/agent/agenttest"
	"sven/agent/model"
	"sven/tools/backoff"
)

func refusal(status int, message string, header ...string) agenttest.Reply {
	reply := agenttest.Reply{Status: status, Text: []string{message}}
	if header != nil {
		reply.Header = map[string]string{header[0]: header[1]}
	}
	return reply
}

func TestPassingFaultsAreRetried(t *testing.T) {
	inBothDialects(t, func(t *testing.T, f *fixture) {
		for notice, reply := range map[string]agenttest.Reply{
			"429: quota per minute. Trying again in 7s": refusal(429, "quota per minute", "Retry-After", "7"),
			"in 1.5s":          refusal(503, "busy", "Retry-After-Ms", "1500"),
			"408":              refusal(408, "slow"),
			"529":              refusal(529, "overloaded"),
			"502: Bad Gateway": {Status: 502, Raw: "<html>nginx</html>"},
			"broke off":        {Text: []string{"void"}, Cut: true},
			"unexpected EOF":   {Raw: events("{}")},
			"invalid":          {Raw: events("{oops}")},
			"Overloaded":       {Raw: events(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)},
		} {
			f.server.Play(reply)
			o := collect(t, f, request())
			equal(t, o.String(), "|ok|finished")
			contains(t, o.retries, notice)
		}
		contains(t, f.pauses, "7s", "1.5s")
	})
}

func TestLastingFaultsStopAtOnce(t *testing.T) {
	inBothDialects(t, func(t *testing.T, f *fixture) {
		for want, reply := range map[string]agenttest.Reply{
			"bad [key]. Put a valid key in api_key": refusal(401, "bad "+testKey),
			"in 5h0m0s":                             refusal(429, "limit", "Retry-After", "18000"),
			"resets at":                             refusal(429, "limit", "Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)),
			"in 2h0m0s":                             {Status: 429, Raw: `{"error":{"message":"limit","resets_in_seconds":7200}}`},
			"resets 9pm. Wait until":                refusal(429, "5-hour limit reached, resets 9pm"),
			"Add credit":                            {Status: 429, Raw: `{"error":{"message":"no","code":"insufficient_quota"}}`},
			"402: poor":                             {Raw: events(`{"type":"error","error":{"code":402,"message":"poor"}}`)},
			"prompt is too long":                    refusal(400, "prompt is too long"),
			"no such model. Check the model's name": {Status: 404, Raw: `{"error":"no such model"}`},
			"sven needs tools":                      refusal(400, "gemma does not support tools"),
			"with tool calls switched on":           refusal(500, "tools param requires --jinja flag"),
			"smaller one":                           refusal(500, "unable to load model: blob"),
			"list-models":                           refusal(400, "x is not a valid model ID"),
			"no route to it":                        {Status: 400, Raw: `{"errors":[{"message":"no route to it"}]}`},
			"in 3h0m0s":                             {Status: 429, Raw: `[{"error":{"message":"quota","details":[{},{"retryDelay":"10800s"}]}}]`},
			"403: go away":                          {Status: 403, Raw: "go\naway"},
			"web page":                              {Raw: "<!DOCTYPE html><p>Sign in"},
			"not a model's reply":                   {Raw: `{"status":"ok"}`},
			"Unexpected endpoint":                   {Raw: `{"error":"Unexpected endpoint"}`},
		} {
			f.server.Play(reply)
			o := collect(t, f, request())
			contains(t, o.err, want)
			equal(t, errors.Is(o.err, model.ErrCredentials), reply.Status == 401)
		}
		equal(t, len(f.pauses), 0)
	})
}

func TestOverflowInEveryWording(t *testing.T) {
	f := connect(t, Settings{Provider: "openai", MaxOutputTokens: 9})
	for _, reply := range []agenttest.Reply{
		refusal(400, "prompt is too long: 213462 tokens > 200000 maximum"),
		refusal(400, "input length and `max_tokens` exceed context limit"),
		refusal(400, "Your input exceeds the context window of this model"),
		refusal(400, "This endpoint's maximum context length is 8192 tokens (9000 of text input, 500 of image input)"),
		refusal(400, "The input token count (1196265) exceeds the maximum number of tokens allowed"),
		refusal(400, "Input is too long for requested model."),
		refusal(400, "This model's maximum prompt length is 131072"),
		refusal(400, "Please reduce the length of the messages or completion."),
		refusal(400, "too many tokens: size limit exceeded"),
		refusal(400, "Your request exceeded model token limit"),
		refusal(400, "Range of input length should be [1, 30720]"),
		refusal(500, "the request exceeds the available context size"),
		refusal(429, "Request too large for gpt-4o on tokens per min"),
		{Status: 413, Raw: "<html>"},
		{Raw: events(`{"error":{"code":"context_length_exceeded","message":"no"}}`)},
	} {
		f.server.Play(reply)
		o := collect(t, f, request())
		if !errors.Is(o.err, model.ErrOverflow) || o.retries != nil {
			t.Errorf("%v: %v after %v", reply, o.err, o.retries)
		}
	}
	f.server.Play(refusal(429, "Too many tokens, please wait before trying again."))
	equal(t, collect(t, f, request()).String(), "|ok|finished")
}

func TestBackoffGrowsAndEnds(t *testing.T) {
	f := connect(t, Settings{Provider: "openai"})
	f.server.Script(func(agenttest.Request) agenttest.Reply { return refusal(500, "down") })
	contains(t, collect(t, f, request()).err, "500: down. Try again")
	equal(t, len(f.pauses), patient)
	for i := 1; i < len(f.pauses); i++ {
		equal(t, f.pauses[i] > f.pauses[i-1], true)
	}
}

func TestRefusedConnection(t *testing.T) {
	f := connect(t, Settings{Provider: "ollama", Name: "m"})
	f.url.RawQuery = "token=hidden"
	f.server.Close()
	err := collect(t, f, request()).err
	contains(t, err, f.server.URL()+"/v1/chat/completions: ", "refused", "ollama serve")
	equal(t, len(f.pauses) == 2 && f.pauses[0]+f.pauses[1] < 2*time.Second, true)
}

func TestKeyStaysWithItsServer(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed the redirect") }))
	defer elsewhere.Close()
	inBothDialects(t, func(t *testing.T, f *fixture) {
		f.server.Play(refusal(307, "", "Location", elsewhere.URL), refusal(307, "", "Location", f.url.Path))
		contains(t, collect(t, f, request()).err, "moved to "+elsewhere.URL, "Set base_url")
		equal(t, collect(t, f, request()).String(), "|ok|finished")
	})
}

func TestStallIsRetriedOnce(t *testing.T) {
	f := connect(t, Settings{Provider: "openai"})
	f.IdleTimeout = 50 * time.Millisecond
	f.server.Script(func(agenttest.Request) agenttest.Reply { return agenttest.Reply{Text: []string{"a"}, Stall: true} })
	o := collect(t, f, request())
	contains(t, o.err, "sent nothing for 50ms")
	equal(t, len(o.retries), 1)
}

func TestSlowStreamsAndSlowReadersAreNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, to := io.Pipe()
		go func() {
			for range 10 {
				time.Sleep(idleLimit - time.Second)
				_, _ = io.WriteString(to, "x")
			}
			to.Close()
		}()
		r := &watchedReader{from, time.AfterFunc(idleLimit, func() { t.Error("stalled") }), idleLimit}
		_, _ = r.Read(make([]byte, 1))
		time.Sleep(2 * idleLimit)
		rest, _ := io.ReadAll(r)
		equal(t, len(rest), 9)
	})
}

func TestStreamHeldOpenAfterItsEnd(t *testing.T) {
	f := connect(t, Settings{Provider: "openai"})
	f.server.Play(agenttest.Reply{Raw: chatEvents(`"content":"a"`), Stall: true})
	equal(t, collect(t, f, request()).String(), "|a|finished")
}

func TestConnectionIsReused(t *testing.T) {
	inBothDialects(t, func(t *testing.T, f *fixture) {
		inARow := 0
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			if inARow++; !info.Reused {
				inARow = 0
			}
		}})
		for try := 0; inARow < 5; try++ { // a starved machine may miss drainLimit for a while
			if try == 500 {
				t.Fatal("connections are not reused")
			}
			f.server.Play(agenttest.Say(strings.Repeat("chunked ", 1000)))
			for _, err := range f.Stream(ctx, request()) {
				equal(t, err, nil)
			}
		}
	})
}

func TestCancel(t *testing.T) {
	inBothDialects(t, func(t *testing.T, f *fixture) {
		f.pause = backoff.Wait
		for _, reply := range []agenttest.Reply{{Text: []string{"a", "b"}, Stall: true}, refusal(429, "wait", "Retry-After", "100")} {
			f.server.Play(reply, reply)
			ctx, cancel := context.WithCancel(t.Context())
			var errs []error
			for _, err := range f.Stream(ctx, request()) {
				cancel()
				errs = append(errs, err)
			}
			cancel()
			equal(t, len(errs) == 2 && errors.Is(errs[1], context.Canceled), true)
			for _, err := range f.Stream(t.Context(), request()) {
				equal(t, err, nil)
				break // must hang up too, or this would never return
			}
		}
	})
}

func BenchmarkCancel(b *testing.B) {
	f := connect(b, Settings{Provider: "openai"})
	f.server.Script(func(agenttest.Request) agenttest.Reply { return agenttest.Reply{Text: []string{"a"}, Stall: true} })
	var total time.Duration
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		cancelled := make(chan time.Time, 1)
		for _, err := range f.Stream(ctx, request()) {
			if err == nil {
				time.AfterFunc(time.Millisecond, func() { cancelled <- time.Now(); cancel() })
			}
		}
		total += time.Since(<-cancelled)
		cancel()
	}
	b.ReportMetric(float64(total.Microseconds())/float64(b.N), "µs/cancel")
}
