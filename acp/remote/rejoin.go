package remote

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/protocol"
)

// standing is what a client has set up, and takes for granted on a new link.
type standing struct {
	// greeting holds the parameters of initialize, and sessions those of session/resume for each that is open.
	greeting  jsontext.Value
	sessions  map[string]jsontext.Value
	signedOut bool
	// unanswered counts the requests that are setting it up again.
	unanswered int
}

func (s *standing) asked(message head, line []byte) request {
	switch message.Method {
	case "initialize", "session/new", "session/load", "session/resume", "auth/login", "auth/logout":
		return request{message.Method, line}
	case "session/close", "session/delete":
		delete(s.sessions, message.Params.Session)
	}
	return request{method: message.Method}
}

func (s *standing) answered(asked request, answer []byte) {
	var sent struct {
		Params jsontext.Value `json:"params"`
	}
	var got struct {
		Result *struct {
			Session string `json:"sessionId"`
		} `json:"result"`
	}
	if asked.line == nil || protocol.Decode(asked.line, &sent) != nil || protocol.Decode(answer, &got) != nil || got.Result == nil {
		return
	}
	switch asked.method {
	case "initialize":
		s.greeting = sent.Params
	case "auth/login", "auth/logout":
		s.signedOut = asked.method == "auth/logout"
	case "session/new":
		s.sessions[got.Result.Session] = with(sent.Params, "sessionId", quote(got.Result.Session))
	default:
		s.sessions[readHead(asked.line).Params.Session] = with(sent.Params, "replayFrom", nil)
	}
}

// ownID begins the ids of the relay's own requests, whose answers the client does not get.
const ownID = `"sven-rejoin-`

func isOwn(id jsontext.Value) bool { return bytes.HasPrefix(id, []byte(ownID)) }

// requests sets it all up again. A door takes them in order, so the client's can follow at once.
func (s *standing) requests() (lines []byte) {
	s.unanswered = 0
	add := func(method string, params []byte) {
		s.unanswered++
		lines = fmt.Appendf(lines, `{"jsonrpc":"2.0","id":%s%d","method":%q,"params":%s}`+"\n", ownID, s.unanswered, method, params)
	}
	if s.greeting != nil {
		add("initialize", s.greeting)
	}
	for _, params := range s.sessions {
		add("session/resume", params)
	}
	if s.signedOut {
		add("auth/logout", []byte("{}"))
	}
	return lines
}

// with sets a member of an object, or removes it if value is nil.
func with(object []byte, name string, value []byte) []byte {
	members := map[string]jsontext.Value{}
	_ = protocol.Decode(object, &members) // it has been read before
	if members[name] = value; value == nil {
		delete(members, name)
	}
	changed, _ := json.Marshal(members, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return changed
}

// questions are the node's requests. It numbers them from 1 on each link, and the client must
// never see a number twice: a late yes to an old question would approve a new one.
type questions struct {
	// earlier is the highest number that the client has seen on earlier links, and last that on any.
	earlier, last uint64
	open          map[uint64]bool
}

func number(id jsontext.Value) uint64 {
	n, _ := strconv.ParseUint(string(id), 10, 64) // no question has the number 0
	return n
}

func (q *questions) renumber(line []byte, id uint64) []byte {
	if q.earlier == 0 {
		return line
	}
	return append(with(line, "id", strconv.AppendUint(nil, id, 10)), '\n')
}

func (q *questions) ask(line []byte, id jsontext.Value) []byte {
	shown := q.earlier + number(id)
	q.open[shown], q.last = true, max(q.last, shown)
	return q.renumber(line, shown)
}

func (q *questions) withdraw(id jsontext.Value) (shown uint64) {
	shown = q.earlier + number(id)
	delete(q.open, shown)
	return shown
}

// answer drops one to a question of an earlier link.
func (q *questions) answer(line []byte, id jsontext.Value) []byte {
	shown := number(id)
	if shown == 0 {
		return line // the door says what is wrong with it
	} else if shown <= q.earlier {
		return nil
	}
	delete(q.open, shown)
	return q.renumber(line, shown-q.earlier)
}

// abandon returns those that were open when their link ended.
func (q *questions) abandon() []uint64 {
	defer clear(q.open)
	q.earlier = q.last
	return slices.Sorted(maps.Keys(q.open))
}
