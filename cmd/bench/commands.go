package main

var commandTables = []table{
	{"from launch to exit", inShell, commandLines},
	{"doors, from launch to the end of their input", inShell, doorLines},
	{"a team", inShell, teamLines},
	{"wizards and sign-ins, answered at once", inShell, setUpLines},
	{"setting up a node", inShell, nodeSetUpLines},
	{"beside a node; the CPU time leaves out the node's", besideNode(inShell), nodeLines},
}

const commandLines = `sven --version
sven --help
sven completions bash
sven completions __complete chats show ''
sven show-config
sven list-providers
sven list-models
sven list-models --refresh => scripted
sven doctor --offline || test $? = 1
sven uninstall --purge --dry-run
sven trust --dry-run
sven trust --revoke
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
sven skills curator pin job-1
sven skills curator unpin job-1
+ sven tool call skill_manage action=delete name=job-1
sven skills curator restore job-1
+ echo Edited. >>~/.config/sven/skills/bundled/plan/SKILL.md
sven skills reset plan --restore
sven memory list
sven memory log
sven memory log 00000007
+ sven tool call memory target=user action=add content='Fact $RUN' >/dev/null && sven memory log => ^(\w{8})
sven memory revert $ID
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
sven index build
sven index stats
sven index query Order7
sven tool list
sven tool call grep
sven validate flow.md
sven --file flow.md
sven review
sven tee 'wc -l' 'grep -c Step' <big.go
head -c 300000 big.go | sven reduce 'Sum it up'
seq 1$SIZE | sven map 'Look at part {}'
sven 'Say hello'
sven --resume $LONG 'Go on'`

const doorLines = `sven acp serve </dev/null
sven mcp serve </dev/null
sven lsp serve </dev/null || test $? = 1
sven nvim --check
echo /exit | sven chat
echo 'Say hello' | sven chat => ok
echo /new | sven chat
echo /sessions | sven chat
echo /resume $LONG | sven chat
echo /stop | sven chat`

const teamLines = `sven team init --name file$RUN
sven team definitions
sven team create --name t$RUN
sven team add t$RUN 'A task'
sven team cancel t$RUN 'A task'
sven team retry t$RUN 'A task'
+ { echo 'name: t$RUN'; echo 'members: [{name: ann, role: tester}]'; cat ../board.yaml; } >../team.yaml
sven team start --file ../team.yaml
sven team watch t$RUN
sven team list
sven team status t$RUN
sven team logs t$RUN ann => Task
sven team stop t$RUN
sven team cleanup t$RUN`

// The browser of a sign-in runs sven oauth-callback, which is thus in the wall time.
const setUpLines = `HOME=$HOME/new$RUN sven model mock
printf 'other\n$SITE/v1\n%s\nscripted\n' $SCRIPTED_KEY | HOME=$HOME/new$RUN sven model => Saved
printf 'searxng\n$SITE\n\n' | sven tools web => It found
yes '' | sven tools email => It works
yes '' | sven tools calendar => It works
yes '' | sven tools voice => It works
+ mkdir -p ~/google$RUN/.config/sven && cp ../google.yaml ~/google$RUN/.config/sven/config.yaml
printf 'gmail\n$CLIENT\n' | HOME=$HOME/google$RUN sven tools email => It works
printf 'google\n$CLIENT\n' | HOME=$HOME/google$RUN sven tools calendar => It works
sven mcp login big -c ../guarded.yaml # and sven oauth-callback => Signed in
sven mcp logout big -c ../guarded.yaml
sven doctor || test $? = 1
+ mkdir -p ../leaving && cp -a ~/.config ~/.local "$(command -v sven)" ../leaving
HOME=$DIR/../leaving ../leaving/sven uninstall --purge --yes => Done`

// A command that stays in the foreground is ended once it has printed where it listens.
const nodeSetUpLines = `+ rm -f ~/.config/sven/node.yaml
printf 'signal\n+4670999\n+4670123\nquit\n' | sven gateway => active
+ rm ~/.config/sven/node.yaml
sven node install --for systemd --store-keys
sven node install --for launchd --store-keys
+ HOME=$HOME/device$RUN sven node id --uri -c ../alone.yaml => (sven\S+)
sven node authorize --yes --label phone '$ID' -c ../alone.yaml
sven node revoke phone
sh -c 'echo $$; exec sven node start -c ../alone.yaml' 2>&1 | { read pid; grep -q https:; kill $pid; cat; }
sh -c 'echo $$; exec sven node relay -c ../relay.yaml' | { read pid; grep -q /ip4; kill $pid; cat; }
sven gateway restart -c ../alone.yaml
sven node stop`

const nodeLines = `sven node status
sven node sessions
sven node sessions $LONG
sven node exec 'Say hello'
sven schedule run job7
sven peer list => lab
echo Ready | sven peer chat lab => ok
sven peer search 'w30 w60'`
