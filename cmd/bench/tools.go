package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	at "sven/agent/agenttest"
)

// loneCalls work through every door. They leave out what needs a service or a person.
const loneCalls = `read_file {"path":"big.go"}
read_file {"path":"big.go","symbol":"Step77"}
write_file {"path":"new.go","content":"package big\n\nfunc Old() {}\n"}
edit_file {"path":"new.go","symbol":"Old","new_text":"func New() {}"}
delete_file {"path":"new.go"}
edit_file {"path":"big.go","old_text":"Next(77)","new_text":"Next(-77)"}
edit_file {"path":"big.go","diff":"@@\n func Step77(order *Order) error {\n-\treturn order.Next(-77)\n+\treturn order.Next(77)\n"}
list_dir {}
list_dir {"depth":5}
find_file {"pattern":"file7.go"}
find_file {"pattern":"**/*.rs"}
grep {"pattern":"Order77 "}
grep {"pattern":"order","output_mode":"count"}
search_codebase {"query":"Order77"}
search_codebase {"query":"Step1","kind":"references"}
search_codebase {"query":"retry when the store is busy"}
search_codebase {"kind":"outline"}
search_codebase {"kind":"outline","path":"big.go"}
shell {"command":"ls"}
shell {"command":"date +%N >stamp"}
report_finding {"path":"big.go","line":9,"severity":"info","message":"Finding $RUN"}
memory {"target":"memory","action":"add","content":"The tests need a database."}
memory {"target":"memory","action":"remove","old_text":"need a database"}
semantic_memory {"action":"remember","content":"Fact $RUN"}
semantic_memory {"action":"list"}
list_knowledge {}
search_knowledge {"query":"next command"}
skills_list {"query":"job"}
load_skill {"name":"job-1"}
skill_manage {"action":"create","name":"made","content":"---\nname: made\ndescription: Does a job.\n---\nDo it.\n"}
skill_manage {"action":"patch","name":"made","old_string":"Do it","new_string":"Do it well"}
skill_manage {"action":"delete","name":"made"}
schedule {"action":"create","name":"made","prompt":"Say hello","every":"9h"}
schedule {"action":"list"}
schedule {"action":"delete","job_id":"made"}`

// strangerCalls bring in a stranger's text, after which the calls that save things would ask. So they have a conversation of their own.
const strangerCalls = `session_search {"query":"w30 w60"}
session_search {"session_id":"$LONG"}
calendar {"action":"list","start":"2030-03-01"}
calendar {"action":"free","start":"2030-03-01"}`

// sessionCalls need a process that lasts. $HANDLE is the last one that a result named.
const sessionCalls = `context_open {"path":"src"}
context_read {"handle":"$HANDLE","start_line":5000,"end_line":5100}
context_grep {"handle":"$HANDLE","pattern":"Order77 "}
shell {"command":"seq $SIZE0000","background":true}
process {"action":"wait","handle":"$HANDLE"}
process {"action":"list"}
buf_status {"handle":"$HANDLE"}
buf_read {"handle":"$HANDLE","start_line":9000,"end_line":9100}
buf_grep {"handle":"$HANDLE","pattern":"^7777"}
create_team {"name":"t$RUN"}
create_task {"title":"one","description":"Say ok."}
update_task {"task_id":"one","description":"Say yes."}
assign_task {"task_id":"one","assignee":""}
claim_task {}
complete_task {"task_id":"one","summary":"Said."}
wait_for_tasks {}
load_team {"name":"t$RUN"}
list_tasks {}
list_team {}
broadcast_abort {}
cleanup_team {}`

const conversationCalls = `todo {"action":"set","todos":[{"id":"1","content":"Look","status":"pending"}]}
switch_mode {"mode":"agent"}
load_tools {"group":"context"}
context_open {"path":"big.go"}
context_query {"handle":"$HANDLE","prompt":"What is here?","ranges":[{"start_line":1,"end_line":500}]}
context_reduce {"handle":"$HANDLE","prompt":"Sum it up."}`

// everyTool times the tools through each door that has them.
func everyTool(b *bench) {
	stocks := b.stocks()
	for _, s := range stocks {
		b.run(s.World, at.Binary, "index", "build")
	}
	door := func(name, calls string, open func(stock) func(string) sample) {
		fmt.Println("  " + name)
		table(stocks, calls, open)
		table(stocks, strangerCalls, open)
	}
	door("sven tool call", loneCalls, func(s stock) func(string) sample {
		return func(row string) sample {
			tool, args, _ := strings.Cut(row, " ")
			return b.shell(s, "sven tool call "+tool+" --json '"+args+"'")
		}
	})
	door("over MCP", loneCalls+"\n"+sessionCalls, func(s stock) func(string) sample {
		h := b.bareHost(s.Command(at.Binary, "mcp", "serve", "--tools", "all"), at.OldEra)
		b.Cleanup(h.close)
		return calling(h.cmd.Process.Pid, func(tool, args string) (time.Duration, string) { return h.call(tool, jsontext.Value(args)) })
	})
	door("a round over ACP; the CPU time is of its whole turn", loneCalls+"\n"+sessionCalls+"\n"+conversationCalls, func(s stock) func(string) sample {
		chat := s.Editor("").NewSession()
		return calling(chat.Process.Pid, func(tool, args string) (time.Duration, string) {
			took := b.rounds(s.World, chat, []at.Reply{at.Use(tool, args)})[0]
			for _, frame := range slices.Backward(chat.Frames()) {
				if strings.Contains(frame.Line, `"status":"completed"`) {
					return took, frame.Line
				}
			}
			return took, ""
		})
	})
}

var handlePattern = regexp.MustCompile(`\b(ctx_[0-9a-f]+|p\d+-\w+)\b`)

// calling times rows in a running process, and passes handles from one to the next.
func calling(pid int, call func(tool, args string) (time.Duration, string)) func(string) sample {
	var handle string
	return func(row string) sample {
		tool, args, _ := strings.Cut(strings.ReplaceAll(row, "$HANDLE", handle), " ")
		return served(pid, func() time.Duration {
			took, result := call(tool, args)
			handle = cmp.Or(handlePattern.FindString(result), handle)
			return took
		})
	}
}
