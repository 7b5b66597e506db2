package main

import (
	at "sven/agent/agenttest"
)

// methodTables have the methods that the doors serve, and the slash commands.
var methodTables = []table{
	{"MCP", func(s *stock) door { return overRPC(s, s.Host(at.OldEra, "").Editor) }, hostRequests},
	{"LSP", languageClient, languageRequests},
	{"ACP", func(s *stock) door { return inLongChat(s, s.Editor("", "-c", "../servers.yaml")) }, editorRequests},
	{"ACP version 2", func(s *stock) door { return inLongChat(s, s.EditorV2("")) }, editorRequestsV2},
	{"Neovim", inNeovim, neovimKeys},
	{"a chat channel", inTelegram, channelMessages},
}

const (
	newEra   = `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + at.NewEra + `","io.modelcontextprotocol/clientCapabilities":{}}`
	bigFile  = `"textDocument":{"uri":"file://$DIR/big.go"}`
	fifthRow = `{"start":{"line":4,"character":0},"end":{"line":4,"character":0}}`
)

const hostRequests = `ping {}
server/discover {` + newEra + `}
subscriptions/listen {"notifications":{},` + newEra + `} => acknowledged
notifications/roots/list_changed {}
tools/list {}
prompts/list {}
prompts/get {"name":"job-1"}
resources/list {} => "uri":"(.*?)"
resources/read {"uri":"$ID"}`

func languageClient(s *stock) door {
	s.names["TEXT"] = at.JSON(s.Read("big.go"))
	e := s.LanguageClient(`{"window":{"workDoneProgress":true},"workspace":{"applyEdit":true},"textDocument":{"documentSymbol":{"hierarchicalDocumentSymbolSupport":true}}}`)
	e.Handle("workspace/applyEdit", func(at.Frame) string { return `{"applied":true}` })
	return overRPC(s, e)
}

const languageRequests = `+ sven index build
workspace/symbol {"query":"Order7"}
workspace/symbol {"query":"s"}
workspace/diagnostic {"previousResultIds":[]}
textDocument/didOpen {"textDocument":{"uri":"file://$DIR/big.go","languageId":"go","version":$RUN0,"text":$TEXT}} => "version":$RUN0
textDocument/didChange {"textDocument":{"uri":"file://$DIR/big.go","version":$RUN1},"contentChanges":[{"range":{"start":{"line":0,"character":11},"end":{"line":0,"character":11}},"text":"s"}]} => "version":$RUN1
textDocument/documentSymbol {` + bigFile + `}
textDocument/diagnostic {` + bigFile + `}
+ sven tool call report_finding path=big.go line=5 severity=hint message='Finding $RUN'
textDocument/codeAction {` + bigFile + `,"range":` + fifthRow + `,"context":{"diagnostics":[]}} => sven.dismiss","arguments":\[".*?",(\d+)
workspace/executeCommand {"command":"sven.dismiss","arguments":["file://$DIR/big.go",$ID]}
workspace/executeCommand {"command":"sven.explain","arguments":["file://$DIR/big.go",` + fifthRow + `]}
> edit_file {"path":"big.go","old_text":"Next(0)","new_text":"Next(-0)"}
workspace/executeCommand {"command":"sven.fix","arguments":["file://$DIR/big.go",` + fifthRow + `]}
workspace/executeCommand {"command":"sven.review","arguments":["file://$DIR/big.go",` + fifthRow + `]}
> shell {"command":"sleep 60"}
workspace/executeCommand {"command":"sven.review","arguments":["file://$DIR/big.go",` + fifthRow + `],"workDoneToken":"w$RUN"} => "kind":"report"
window/workDoneProgress/cancel {"token":"w$RUN"} => "kind":"end"
textDocument/didSave {` + bigFile + `}
textDocument/didClose {` + bigFile + `}
workspace/didRenameFiles {"files":[{"oldUri":"file://$DIR/src","newUri":"file://$DIR/lib"}]}
workspace/didRenameFiles {"files":[{"oldUri":"file://$DIR/lib","newUri":"file://$DIR/src"}]}
workspace/didChangeWorkspaceFolders {"event":{"added":[{"uri":"file://$DIR/lint","name":"lint"}],"removed":[]}}
workspace/didChangeWorkspaceFolders {"event":{"added":[],"removed":[{"uri":"file://$DIR/lint","name":"lint"}]}}`

// After the first pass the long chat is compacted, so the worst time is the one with all of it in the context.
const editorRequests = `authenticate {"methodId":"api-key"}
auth/status {}
session/list {}
session/list {"cwd":"$DIR"}
session/new {"cwd":"$DIR","mcpServers":[]}
+ sven chats export $LONG -o ../chat.jsonl && sven chats import ../chat.jsonl => ([0-9a-f-]{36})
session/resume {"cwd":"$DIR","mcpServers":[],"sessionId":"$ID"}
session/delete {"sessionId":"$ID"}
session/load {"cwd":"$DIR","mcpServers":[],"sessionId":"$LONG"}
session/set_title {"sessionId":"$LONG","title":"Chat $RUN"}
session/set_mode {"sessionId":"$LONG","modeId":"plan"}
session/set_config_option {"sessionId":"$LONG","configId":"mode","value":"agent"}
> shell {"command":"sleep 60"}
session/prompt {"sessionId":"$LONG","prompt":[{"type":"text","text":"Wait"}]} => in_progress
session/cancel {"sessionId":"$LONG"} => "stopReason":"cancelled"
> shell {"command":"date +%N >>stamp"}
A turn that writes
/diff
/diff all
/undo
/redo
/mode plan
/mode agent
/model
/provider
/effort
/usage
/context
/tools
/help
/yolo
/yolo
/tasks
/agents
/schedule
/knowledge
/skills
/subagents
/job-1
/learn
/mcp
/mcp tools big
/mcp resources big
/mcp restart big
/reload
/compact
/clear
session/close {"sessionId":"$LONG"}`

const editorRequestsV2 = `auth/logout {}
auth/login {"methodId":"api-key"}
session/resume {"sessionId":"$LONG","cwd":"$DIR","replayFrom":{"type":"start"}}
> shell {"command":"echo begun; sleep 60"}
session/prompt {"sessionId":"$LONG","prompt":[{"type":"text","text":"Wait"}]} => terminal_output_chunk.*"terminalId":"(.*?)"
tool_call/cancel {"sessionId":"$LONG","toolCallId":"$ID"} => "state":"idle"
> shell {"command":"echo begun; sleep 60"}
session/prompt {"sessionId":"$LONG","prompt":[{"type":"text","text":"Wait"}]} => terminal_output_chunk.*"terminalId":"(.*?)"
terminal/cancel {"sessionId":"$LONG","terminalId":"$ID"} => "state":"idle"
session/close {"sessionId":"$LONG"}`

const channelMessages = `Hello => .
/start => .
/status => .
/settings approval ask => .
/sessions => .
/resume 2 => .
/stop => .
/new => .`
