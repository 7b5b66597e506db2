package main

import "slices"

const (
	overCall = "by sven tool call"
	overMCP  = "over MCP"
	overACP  = "in a round over ACP, with the CPU time of its whole turn"
)

// Those beside a node come last, since it stays.
var toolTables = slices.Concat(
	throughEveryDoor("files and memory", loneCalls),
	throughEveryDoor("services", serviceCalls),
	throughEveryDoor("lints", lintCalls),
	throughServers("processes", processCalls),
	throughServers("GDB", debuggerCalls),
	throughServers("a team", teamCalls),
	[]table{
		{"a whole task, " + overMCP, byHost, `sven_task {"prompt":"Say hello"} => ok`},
		{"the conversation, " + overACP, byModel, conversationCalls},
		{"another server's, " + overACP, func(s *stock) door { return roundsOf(s, s.Editor("", "-c", "../servers.yaml")) }, remoteCalls},
	},
	withNode(throughEveryDoor("a job", jobCalls), throughEveryDoor("peers", peerCalls), throughServers("a peer in a team", peerTeamCalls)),
)

func withNode(groups ...[]table) []table {
	tables := slices.Concat(groups...)
	for i := range tables {
		tables[i].open = besideNode(tables[i].open)
	}
	return tables
}

func throughEveryDoor(title, calls string) []table {
	return append([]table{{title + ", " + overCall, byToolCall, calls}}, throughServers(title, calls)...)
}

// throughServers is for calls that need a process that lasts.
func throughServers(title, calls string) []table {
	return []table{{title + ", " + overMCP, byHost, calls}, {title + ", " + overACP, byModel, calls}}
}

const loneCalls = `+ sven index build
read_file {"path":"big.go"}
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
memory {"target":"memory","action":"replace","old_text":"need a database","content":"The tests need a database server."}
memory {"target":"memory","action":"remove","old_text":"need a database"}
semantic_memory {"action":"remember","content":"Fact $RUN"} => #(\d+)
semantic_memory {"action":"get","id":$ID}
semantic_memory {"action":"recall","query":"w30 w60"}
semantic_memory {"action":"forget","id":$ID}
semantic_memory {"action":"list"}
list_knowledge {}
search_knowledge {"query":"next command"}
skills_list {"query":"job"}
load_skill {"name":"job-1"}
skill_manage {"action":"create","name":"made","content":"---\nname: made\ndescription: Does a job.\n---\nDo it.\n"}
skill_manage {"action":"patch","name":"made","old_string":"Do it","new_string":"Do it well"}
skill_manage {"action":"edit","name":"made","content":"---\nname: made\ndescription: Does a job.\n---\nDo it again.\n"}
skill_manage {"action":"write_file","name":"made","file_path":"references/a.md","file_content":"A note."}
skill_manage {"action":"remove_file","name":"made","file_path":"references/a.md"}
skill_manage {"action":"delete","name":"made"}
schedule {"action":"create","name":"made","prompt":"Say hello","every":"9h"}
schedule {"action":"list"}
schedule {"action":"disable","job_id":"made"}
schedule {"action":"enable","job_id":"made"}
schedule {"action":"history"}
schedule {"action":"delete","job_id":"made"}`

// serviceCalls bring in a stranger's text, after which the calls that save things would ask. So they have a conversation of their own.
const serviceCalls = `session_search {"query":"w30 w60"}
session_search {"session_id":"$LONG"}
session_search {}
web_search {"query":"opening files"} => example.com
web_fetch {"url":"$SITE/manual"} => Title: Manual
calendar {"action":"today"}
calendar {"action":"upcoming"}
calendar {"action":"list","start":"2030-03-01"}
calendar {"action":"free","start":"2030-03-01"}
calendar {"action":"create","title":"Lunch $RUN","start":"2030-03-01T12:00"} => (work/[\w-]+\.ics)
calendar {"action":"read","id":"$ID"}
calendar {"action":"update","id":"$ID","location":"Here"}
calendar {"action":"delete","id":"$ID"}
email {"action":"folders"}
email {"action":"list"}
email {"action":"search","query":"subject:Manual"} => (INBOX/\d+/\d+)
email {"action":"read","id":"$ID"} => It follows links
email {"action":"reply","id":"$ID","body":"Thanks $RUN"}
email {"action":"mark","id":"$ID","as":"flagged"}
email {"action":"send","to":"ann@example.org","subject":"Lunch $RUN","body":"Noon?"}
email {"action":"draft","to":"ann@example.org","subject":"Tea $RUN","body":"Five?"}
+ sven tool call email action=search query=subject:Note => (INBOX/\d+/\d+)
email {"action":"move","id":"$ID","folder":"Trash"}
voice {"action":"synthesize","text":"Good morning","output_path":"morning$RUN.mp3"}
voice {"action":"transcribe","audio_path":"morning$RUN.mp3"} => Good morning
voice {"action":"call","to":"+1415555$RUN","script":"Tea is ready"}`

// The first call in a process waits for gopls to start.
const lintCalls = `read_lints {"paths":["lint"]} => cannot use`

// A command that stays in the background is watched until it has been quiet for a while, which is most of those rows.
const processCalls = `context_open {"path":"src"} => (ctx_\w+)
context_read {"handle":"$ID","start_line":5000,"end_line":5100}
context_grep {"handle":"$ID","pattern":"Order77 "}
shell {"command":"seq $SIZE0000","background":true} => (p\d+-\w+)
process {"action":"wait","handle":"$ID"}
buf_status {"handle":"$ID"}
buf_read {"handle":"$ID","start_line":9000,"end_line":9100}
buf_grep {"handle":"$ID","pattern":"^7777"}
shell {"command":"echo begun; cat; echo closed; sleep 60","background":true} => (p\d+-\w+)
process {"action":"write","handle":"$ID","data":"a line\n"}
process {"action":"poll","handle":"$ID"}
process {"action":"list"}
process {"action":"close","handle":"$ID"}
process {"action":"kill","handle":"$ID"}`

const debuggerCalls = `+ test -e p || cc -g -o p p.c
gdb_start_server {"command":"gdbserver --once - ./p"}
gdb_connect {"executable":"p"}
gdb_command {"command":"tbreak step7"}
gdb_command {"command":"continue"}
gdb_wait_stopped {} => step7
gdb_command {"command":"info functions step"}
gdb_command {"command":"continue"}
gdb_interrupt {}
gdb_status {}
gdb_stop {}`

const teamCalls = `create_team {"name":"t$RUN"}
spawn_teammate {"name":"ann","role":"tester","use_worktree":true,"task_prompt":"Say ok."}
wait_for_tasks {}
read_teammate_log {"name":"ann"}
shutdown_teammate {"name":"ann"}
+ cd .sven-worktrees/t$RUN/* && touch made$RUN && git add made$RUN && git commit -qm made
merge_teammate_branch {"branch":"ann"}
+ { echo 'name: t$RUN'; echo 'members: [{name: idle, role: lead}]'; cat ../board.yaml; } >../team.yaml && sven team start --file ../team.yaml
create_task {"title":"one","description":"Say ok."}
update_task {"task_id":"one","description":"Say yes."}
assign_task {"task_id":"one","assignee":""}
claim_task {"task_id":"one"}
complete_task {"task_id":"one","summary":"Said."}
load_team {"name":"t$RUN"}
list_tasks {}
list_team {}
broadcast_abort {}
cleanup_team {}`

const conversationCalls = `todo {"action":"set","todos":[{"id":"1","content":"Look","status":"pending"}]}
todo {"action":"add","todos":[{"id":"2","content":"Mend","status":"pending"}]}
todo {"action":"update","todos":[{"id":"1","status":"completed"}]}
todo {"action":"read"}
ask_question {"questions":[{"prompt":"Which?","options":["a","b"]}]} => Answer: a
switch_mode {"mode":"agent"}
task {"prompt":"Look around."}
load_tools {"group":"context"}
context_open {"path":"big.go"} => (ctx_\w+)
context_query {"handle":"$ID","prompt":"What is here?","ranges":[{"start_line":1,"end_line":500}]} => (ctx_\w+)
context_reduce {"handle":"$ID","prompt":"Sum it up."}`

const remoteCalls = `load_tools {"group":"big"}
big-find_tools {"query":"job77"}
big-job77 {"text":"hello"} => hello
big-list_resources {}
big-read_resource {"uri":"note://job77"}`

const peerCalls = `list_peers {} => lab
delegate_task {"peer":"lab","task":"Build $RUN"} => ok
send_message {"peer":"lab","text":"Ready?"}
wait_for_message {"peer":"lab"} => ok
search_conversation {"pattern":"w30 w60"}
list_conversations {}
post_to_room {"room":"default","text":"Build $RUN passed"}
read_room_history {"room":"default"}
read_room_history {"room":"default","query":"watchdog"}
send_message {"channel":"telegram","text":"Build $RUN passed"}`

const jobCalls = `schedule {"action":"run","job_id":"job7"}
+ sleep 0.5`

const peerTeamCalls = `create_team {"name":"t$RUN"}
register_teammate {"peer_id":"lab","name":"far"}
cleanup_team {}`
