package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	at "sven/agent/agenttest"
)

// commandLines leaves out what needs a service or a person, and what other suites time.
const commandLines = `sven --version
sven --help
sven completions bash
sven completions __complete chats show ''
sven show-config
sven list-providers
sven list-models
HOME=$HOME/other sven model mock
sven doctor --offline || test $? = 1
sven uninstall --purge --dry-run
sven trust --dry-run
sven chats list
sven chats list --all --limit 0 --json
sven chats show $LONG
sven chats export $LONG -o ../chat.jsonl
sven chats export $LONG -o ../chat.yaml
sven chats export $LONG -o ../chat.md
sven chats export $LONG --format openai
sven chats import ../chat.jsonl >../ids
sven chats import ../chat.yaml >>../ids
sven chats import ../chat.md >>../ids
sven chats delete $(cut -c-36 ../ids)
sven import sven --dry-run
sven import sven
sven import akvan
sven usage
sven usage --by conversation --json
sven logs
sven logs --level error
sven logs list
sven skills list
sven skills sync
sven skills curator status
sven skills curator archive
sven memory list
sven memory log
sven memory log 00000007
sven tool call memory target=user action=add content='Fact $RUN' && sven memory log | head -1 | cut -c-8 >../write
sven memory revert $(cat ../write)
sven knowledge list
sven knowledge check || test $? = 1
sven permissions list
sven permissions allow 'make *'
sven permissions explain 'make test | tee log'
sven permissions revoke 'make *'
sven schedule list
sven schedule pause job7
sven schedule resume job7
sven schedule create --name made 9h 'Say hello'
sven schedule remove made
sven schedule history
sven editors list
sven editors install helix
sven editors uninstall helix
sven editors install zed
sven editors uninstall zed
sven mcp add inner -- sven mcp serve
sven mcp list
sven mcp remove inner
sven node id
sven node status || true
sven node show-config
sven node list-operators
sven node regenerate-token
sven node export-ca
sven node install-ca
sven team create --name t$RUN
sven team add t$RUN 'A task'
sven team list
sven team cancel t$RUN 'A task'
sven team retry t$RUN 'A task'
sven team status t$RUN
sven team stop t$RUN
sven team init --name file$RUN
sven team definitions
sven team cleanup t$RUN --force
sven index build
sven index stats
sven index query Order7
sven tool list
sven validate flow.md
sven --file flow.md
sven review
sven tee 'wc -l' 'grep -c Step' <big.go
head -c 300000 big.go | sven reduce 'Sum it up'
sven 'Say hello'
sven --resume $LONG 'Go on'`

// nodeLines need a running node.
const nodeLines = `sven node status
sven node sessions
sven node sessions $LONG
sven node exec 'Say hello'
sven schedule run job$RUN
sven peer list`

// editorRequests are ACP's methods, and prompts in the long chat. The model answers "write" by changing a file.
// After the first pass the chat is compacted, so the worst time is the one with all of it in the context.
const editorRequests = `session/list {}
session/list {"cwd":"$DIR"}
session/new {"cwd":"$DIR","mcpServers":[]}
session/load {"cwd":"$DIR","mcpServers":[],"sessionId":"$LONG"}
write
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
/tasks
/agents
/schedule
/knowledge
/reload
/compact
/clear
session/close {"sessionId":"$LONG"}`

const languageRequests = `workspace/symbol {"query":"Order7"}
workspace/symbol {"query":"s"}
workspace/diagnostic {"previousResultIds":[]}
textDocument/documentSymbol {"textDocument":{"uri":"file://$DIR/big.go"}}
textDocument/diagnostic {"textDocument":{"uri":"file://$DIR/big.go"}}`

// commands times the command line, and what an editor can ask for.
func commands(b *bench) {
	stocks := b.stocks()
	fmt.Println("  from launch to exit")
	inShell := func(s stock) func(string) sample { return func(line string) sample { return b.shell(s, line) } }
	table(stocks, commandLines, inShell)
	fmt.Println("  over ACP")
	table(stocks, editorRequests, func(s stock) func(string) sample {
		chat := at.Session{Editor: s.Editor(""), ID: s.longChat}
		return func(row string) sample {
			if strings.HasPrefix(row, "session/") {
				return request(chat.Editor, row)
			}
			return served(chat.Process.Pid, func() time.Duration {
				if row == "write" {
					return timed(func() { b.rounds(s.World, chat, []at.Reply{at.Shell("date +%N >>stamp")}) })
				}
				return timed(func() { at.Contains(b, chat.Prompt(row).Stop(), "end_turn") })
			})
		}
	})
	fmt.Println("  over LSP")
	table(stocks, languageRequests, func(s stock) func(string) sample {
		e := s.LanguageClient("")
		e.Notify("textDocument/didOpen", `{"textDocument":{"uri":"file://%s","languageId":"go","version":0,"text":%s}}`, s.Path("big.go"), at.JSON(s.Read("big.go")))
		return func(row string) sample { return request(e, row) }
	})
	fmt.Println("  beside a node; the CPU time leaves out the node's")
	table(stocks, nodeLines, func(s stock) func(string) sample {
		b.must(os.RemoveAll(s.Path("~/.config/sven/node/token.yaml"))) // a node shows only a new token
		n := s.Node("")
		s.Env = append(s.Env, "SVEN_NODE_TOKEN="+n.Token)
		return inShell(s)
	})
}

// request times a row that has a method and its parameters.
func request(e *at.Editor, row string) sample {
	method, params, _ := strings.Cut(row, " ")
	return served(e.Process.Pid, func() time.Duration {
		sent := time.Now()
		return e.Must(method, "%s", params).At.Sub(sent)
	})
}
