package remote

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"sven/protocol"
)

// head is what a relay reads of a message.
type head struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		// Request is the one that is withdrawn. MCP then never answers it.
		Request jsontext.Value `json:"requestId"`
		Session string         `json:"sessionId"`
		Update  struct {
			Kind  string `json:"sessionUpdate"`
			State any    `json:"state"`
		} `json:"update"`
	} `json:"params"`
}

// relay knows what its client waits for.
type relay struct {
	out  io.Writer
	door Door
	dial func() (*Link, error)
	// link and fromNode are nil while failure says why.
	link     *Link
	fromNode <-chan []byte
	failure  error
	// open holds each unanswered request by its id, and working the sessions of ACP 2 that are not idle.
	open      map[string]request
	working   map[string]bool
	standing  standing
	questions questions
}

type request struct {
	method string
	// line is kept only of a request that sets something up.
	line []byte
}

// Relay is Pipe for JSON-RPC. If the link is lost, the client gets the cause as the answer to what it
// waits for, and its next request makes a new link. If there never was one, its first request is its last.
func Relay(ctx context.Context, in io.Reader, out io.Writer, door Door, dial func() (*Link, error)) error {
	r := &relay{out: out, door: door, dial: dial, open: map[string]request{}, working: map[string]bool{}}
	r.standing.sessions, r.questions.open = map[string]jsontext.Value{}, map[uint64]bool{}
	fromClient := lines(in)
	r.attach()
	defer r.detach()
	hopeless := r.failure != nil
	var drained <-chan time.Time
	for fromClient != nil || len(r.open) > 0 {
		select {
		case line, more := <-fromClient:
			switch {
			case !more: // a script closes its output right after its last request, whereas a turn goes on alone
				maps.DeleteFunc(r.open, func(_ string, open request) bool { return open.method == "session/prompt" })
				fromClient, drained = nil, time.After(patience)
			case hopeless:
				if r.noteClient(line); len(r.open) > 0 {
					r.fail()
					return r.failure
				}
			default:
				r.toNode(line)
			}
		case line, more := <-r.fromNode:
			if !more {
				r.failure = r.link.lost("send your request again")
				r.detach()
				r.fail()
			} else if _, err := r.out.Write(r.noteNode(line)); err != nil {
				return nil
			}
		case <-drained:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	return r.failure
}

func (r *relay) attach() {
	if r.link, r.failure = r.dial(); r.failure == nil {
		r.fromNode = lines(r.link)
		_, _ = r.link.Write(r.standing.requests()) // a failure also ends fromNode
	}
}

func (r *relay) detach() {
	if r.link != nil {
		_ = r.link.Close()
	}
	r.link, r.fromNode = nil, nil
}

func (r *relay) toNode(line []byte) {
	if line = r.noteClient(line); r.link == nil && len(r.open) > 0 {
		r.attach()
	}
	if r.link == nil {
		r.fail()
		return
	}
	_, _ = r.link.Write(line) // a failure also ends fromNode
}

// lines ends each with a line feed. Its goroutine ends with the input, or the process.
func lines(in io.Reader) <-chan []byte {
	found := make(chan []byte, 16)
	go func() {
		defer close(found)
		for reader := bufio.NewReaderSize(in, pieceSize); ; {
			line, err := reader.ReadBytes('\n')
			if err != nil {
				if jsontext.Value(line).IsValid() {
					found <- append(line, '\n')
				}
				return
			}
			found <- line
		}
	}()
	return found
}

func readHead(line []byte) (message head) {
	_ = protocol.Decode(line, &message) // the door says what is wrong with it
	return message
}

// noteClient returns what the node is to get of a message.
func (r *relay) noteClient(line []byte) []byte {
	switch message := readHead(line); {
	case message.Method == cancelMCP:
		delete(r.open, string(message.Params.Request))
	case message.ID == nil:
	case message.Method == "":
		return r.questions.answer(line, message.ID)
	default:
		r.open[string(message.ID)] = r.standing.asked(message, line)
	}
	return line
}

// noteNode returns what the client is to get of a message.
func (r *relay) noteNode(line []byte) []byte {
	switch message := readHead(line); {
	case message.Method == "" && isOwn(message.ID):
		r.standing.unanswered--
		return nil
	case message.Method == "":
		r.standing.answered(r.open[string(message.ID)], line)
		delete(r.open, string(message.ID))
	case message.ID != nil:
		return r.questions.ask(line, message.ID)
	case message.Method == r.cancelMethod():
		return r.withdrawal(r.questions.withdraw(message.Params.Request))
	case message.Params.Update.Kind != "state_update":
	case message.Params.Update.State == "idle":
		if r.standing.unanswered > 0 && !r.working[message.Params.Session] {
			return nil // it comes of resuming, and would pass for the end of the client's next turn
		}
		delete(r.working, message.Params.Session)
	default:
		r.working[message.Params.Session] = true
	}
	return line
}

const cancelMCP = "notifications/cancelled"

func (r *relay) cancelMethod() string {
	if r.door == MCP {
		return cancelMCP
	}
	return "$/cancel_request"
}

func (r *relay) withdrawal(question uint64) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"requestId":%d}}`+"\n", r.cancelMethod(), question)
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // it mends the invalid UTF-8 that it reports
	return quoted
}

// fail ends all that is under way. None of it is sent again, since it may have been done.
func (r *relay) fail() {
	for _, question := range r.questions.abandon() {
		_, _ = r.out.Write(r.withdrawal(question)) // a client that has gone also ends its output
	}
	failure := fmt.Sprintf(`"error":{"code":%d,"message":%s}`, protocol.CodeInternal, quote(r.failure.Error()))
	for id := range r.open {
		fmt.Fprintf(r.out, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", id, failure)
	}
	for session := range r.working {
		const idle = `{"sessionUpdate":"state_update","state":"idle","stopReason":"error",%s}`
		fmt.Fprintf(r.out, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%s,"update":`+idle+"}}\n", quote(session), failure)
	}
	clear(r.open)
	clear(r.working)
}
