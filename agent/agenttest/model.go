// Package agenttest helps to test sven as its users meet it. It shares no code
// with the providers, so that it checks them independently.
package agenttest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Reply is what the scripted model does about one request.
type Reply struct {
	// Text is sent as one chunk each.
	Text    []string
	Thought string
	Calls   []Call
	// Stall holds the stream open after the text until the client hangs up.
	Stall bool
	// Cut drops the connection after the text.
	Cut bool
	// Status other than 200 sends an error, whose message is the Text.
	Status int
	Header map[string]string
	// Raw is sent as the whole body.
	Raw string
	// Stop is "length", "refusal", or a reason in the dialect's own words.
	Stop string
	// Before runs when the request arrives.
	Before func()
}

// Call is a tool call. In a Reply, an empty ID is made up.
type Call struct{ ID, Name, Args string }

// Say replies with text.
func Say(text ...string) Reply { return Reply{Text: text} }

// Use replies with a call to a tool.
func Use(name, args string) Reply { return Reply{Calls: []Call{{Name: name, Args: args}}} }

// Model is a scripted model on loopback that refuses what the vendor would.
// It speaks chat and Responses at URL()+"/v1", and the other dialects at URL().
type Model struct {
	server *httptest.Server
	extra  http.ServeMux

	mu               sync.Mutex
	queue, asides    []Reply
	script           func(Request) Reply
	main, side       []*Request
	rejected         []string
	calls            int
	lenient, keyless bool
	quirks           Quirks
	hearsReviews     bool
}

// wire is the server's side of a dialect.
type wire struct {
	// key finds the client's key.
	key func(http.Header) string
	// decode fills in a request from its Raw and Header, or says why it is refused.
	decode func(*Request) error
	// opening streams a reply up to the end of its text, and closing the rest.
	opening, closing func(*events, Reply)
	// contentType defaults to that of server-sent events, and failure to errorBody.
	contentType string
	failure     func(status int, message string) []byte
}

// route finds the dialect that is spoken at a path.
func route(path string) (dialect wire, ok bool) {
	switch path = strings.TrimSuffix(path, "/"); {
	case strings.HasSuffix(path, "/chat/completions") && path != "/chat/completions":
		dialect = wire{key: chatKey, decode: decodeChat, opening: openChat, closing: closeChat}
	case path == "/v1/messages":
		dialect = wire{key: anthropicKey, decode: decodeAnthropic, opening: openAnthropic, closing: closeAnthropic}
	case path == "/v1/responses":
		dialect = responsesWire()
	case strings.HasSuffix(path, ":streamGenerateContent"):
		dialect = geminiWire()
	case strings.HasPrefix(path, "/model/") && strings.HasSuffix(path, "/converse-stream"):
		dialect = bedrockWire()
	case path == "/v2/chat":
		dialect = cohereWire()
	}
	if dialect.failure == nil {
		dialect.failure = errorBody
	}
	return dialect, dialect.decode != nil
}

// StartModel starts a model. Close it when done.
func StartModel() *Model {
	m := &Model{}
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	return m
}

// URL is the server's root.
func (m *Model) URL() string { return m.server.URL }

// HangUp ends every client's connection.
func (m *Model) HangUp() { m.server.CloseClientConnections() }

// Close hangs up and stops the server.
func (m *Model) Close() {
	m.HangUp()
	m.server.Close()
}

// Play appends to the script. Each request that offers tools takes one reply,
// and gets "ok" when none is left. Any other request gets "Scripted title".
func (m *Model) Play(replies ...Reply) { m.locked(func() { m.queue = append(m.queue, replies...) }) }

// Aside scripts the next requests that offer no tools, such as for a summary.
func (m *Model) Aside(replies ...Reply) { m.locked(func() { m.asides = append(m.asides, replies...) }) }

// Script answers the requests that offer tools whenever Play has no reply left.
func (m *Model) Script(script func(Request) Reply) { m.locked(func() { m.script = script }) }

// Handle serves a pattern of http.ServeMux beside the dialects, such as a list of models.
func (m *Model) Handle(pattern string, handler http.HandlerFunc) { m.extra.Handle(pattern, handler) }

// Lenient stops checking and keeping bodies, for benchmarks. A Request then
// has only its Size, Header and times.
func (m *Model) Lenient() { m.locked(func() { m.lenient = true }) }

// Keyless accepts requests without a key, as a local server does.
func (m *Model) Keyless() { m.locked(func() { m.keyless = true }) }

// Requests lists the accepted requests that offered tools.
func (m *Model) Requests() []Request { return m.snapshot(&m.main) }

// SideRequests lists the accepted requests that offered none, such as for a title.
func (m *Model) SideRequests() []Request { return m.snapshot(&m.side) }

// Rejected gives the reason for each request that the vendor would have refused.
func (m *Model) Rejected() (reasons []string) {
	m.locked(func() { reasons = slices.Clone(m.rejected) })
	return reasons
}

func (m *Model) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

func (m *Model) snapshot(list *[]*Request) (requests []Request) {
	m.locked(func() {
		for _, request := range *list {
			requests = append(requests, *request)
		}
	})
	return requests
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	if _, pattern := m.extra.Handler(r); pattern != "" {
		m.extra.ServeHTTP(w, r)
		return
	}
	if r.Method != http.MethodPost { // asking what a server offers is no fault
		http.NotFound(w, r)
		return
	}
	dialect, ok := route(r.URL.Path)
	if !ok {
		m.reject(w, dialect, http.StatusNotFound, fmt.Errorf("no route for %s %s", r.Method, r.URL.Path))
		return
	}
	var lenient, keyless bool
	var quirks Quirks
	m.locked(func() { lenient, keyless, quirks = m.lenient, m.keyless, m.quirks })
	var raw bytes.Buffer
	watch := &toolWatch{}
	sink := io.Writer(&raw)
	if lenient {
		sink = watch
	}
	size, err := io.Copy(sink, r.Body)
	if err != nil {
		return // the client hung up
	}
	request := &Request{Raw: raw.Bytes(), Size: int(size), URL: r.URL, Host: r.Host, Header: r.Header, Arrived: time.Now(), quirks: quirks}
	if !lenient {
		if !keyless && dialect.key(r.Header) == "" {
			m.reject(w, dialect, http.StatusUnauthorized, errors.New("no API key in the dialect's header"))
			return
		}
		if err := cmp.Or(dialect.decode(request), request.check()); err != nil {
			m.reject(w, dialect, http.StatusBadRequest, err)
			return
		}
	}
	reply := m.next(request, watch.seen || len(request.Tools) > 0)
	if reply.Before != nil {
		reply.Before()
	}
	body := render(dialect, reply, request)
	m.locked(func() { request.Answered = time.Now() })
	w.Header().Set("Content-Type", cmp.Or(dialect.contentType, "text/event-stream"))
	send(w, r, reply, body)
}

func (m *Model) reject(w http.ResponseWriter, dialect wire, status int, reason error) {
	m.locked(func() { m.rejected = append(m.rejected, reason.Error()) })
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(dialect.failure(status, reason.Error()))
}

// next records a request and picks its reply.
func (m *Model) next(request *Request, offersTools bool) Reply {
	reply := Say("ok")
	var script func(Request) Reply
	m.locked(func() {
		// A review comes after a pause in any long chat, where it would take a reply that is meant for a turn.
		if request.IsReview() && !m.hearsReviews {
			return
		}
		if !offersTools {
			m.side, reply = append(m.side, request), Say("Scripted title")
			if len(m.asides) > 0 {
				reply, m.asides = m.asides[0], m.asides[1:]
			}
			return
		}
		m.main = append(m.main, request)
		if len(m.queue) > 0 {
			reply, m.queue = m.queue[0], m.queue[1:]
		} else {
			script = m.script
		}
	})
	if script != nil {
		reply = script(*request)
	}
	reply.Calls = slices.Clone(reply.Calls)
	m.locked(func() {
		for i := range reply.Calls {
			m.calls++
			reply.Calls[i].ID = cmp.Or(reply.Calls[i].ID, fmt.Sprint("call_", m.calls))
		}
	})
	return reply
}

func render(dialect wire, reply Reply, request *Request) []byte {
	if reply.Raw != "" {
		return []byte(reply.Raw)
	}
	if reply.Status > http.StatusOK {
		return dialect.failure(reply.Status, cmp.Or(strings.Join(reply.Text, ""), "scripted failure"))
	}
	stream := &events{model: request.Model, request: request}
	dialect.opening(stream, reply)
	if !reply.Stall && !reply.Cut {
		dialect.closing(stream, reply)
	}
	return stream.Bytes()
}

func send(w http.ResponseWriter, r *http.Request, reply Reply, body []byte) {
	if reply.Status > http.StatusOK {
		w.Header().Set("Content-Type", "application/json")
	}
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = w.Write(body) // clients hang up when they cancel
	if reply.Stall || reply.Cut {
		_ = http.NewResponseController(w).Flush()
		if reply.Stall {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
}

// toolWatch notices whether a body offers tools, without keeping it. Within a
// JSON string the quotes would be escaped, so text cannot be mistaken for it.
type toolWatch struct {
	seen bool
	tail []byte
}

func (t *toolWatch) Write(p []byte) (int, error) {
	const marker = `"tools":`
	if !t.seen {
		t.tail = append(t.tail, p...)
		t.seen = bytes.Contains(t.tail, []byte(marker))
		t.tail = append(t.tail[:0], t.tail[max(0, len(t.tail)-len(marker)):]...)
	}
	return len(p), nil
}
