//go:build e2e

package main

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	at "sven/agent/agenttest"
)

func TestVimChat(t *testing.T) {
	v := startVim(t, at.Setup{Anthropic: true, Files: files{"lib/sum.go": "one\ntwo\nthree\n", ".gitignore": "sum.log\n", "sum.log": ""}}, "lib/sum.go")
	v.is(`luaeval("package.loaded['sven.chat'] == nil")`, true)
	v.Model.Play(at.Reply{Thought: "a private thought", Calls: []at.Call{{Name: "read_file", Args: `{"path":"lib/sum.go"}`}}}, at.Say("It is ", "`fine`."))
	v.press("jVj:Sven explain<CR>").sees("▌ explain", "▌ lib/sum.go:2-3", "◇ Thought", "✓ Read lib/sum.go", "It is `fine`.", "!private", "!working", "agent · scripted · 0% context")
	v.is("bufname()", "lib/sum.go").is("mode()", "n")
	at.Contains(t, v.Last().Messages[0].Text, "explain", "sum.go#L2-3", "two\nthree")
	v.is(`luaeval("require('sven').status()")[:4]`, "agent")
	v.is(`string(nvim_buf_get_extmarks(bufnr('sven://chat'), -1, 0, -1, {'details': 1})) =~# '@markup.raw.markdown_inline'`, 1)

	v.press(":1Sven<CR>").sees("› lib/sum.go:1-1", "```go").is("mode()", "i")
	v.press("<Esc>ggdGisee @su").sees("@lib/sum.go", "!sum.log").press("<Tab><S-Tab><Tab><CR> and<C-j>more<CR>").sees("▌ see @lib/sum.go and", "▌ more", "!working")
	at.Contains(t, v.Last().LastText(), "file://"+v.Path("lib/sum.go"))
	v.press("tall<C-j>2<C-j>3").sees("› tall").press("<C-j>4").is("winheight(0)", 4).sees("› tall").press("<Esc>ggcG").is("winheight(0)", 3)
	v.press("<Up>").sees("› see @lib/sum.go and").press("<Down>").sees("Ask anything")
	v.press("/mo").sees("/model", "Show or change the mode").press("de re").sees("research").press("<Down><CR><CR>").sees("research · ", "!working")
	v.press("/yolo<CR>").sees("research · yolo · ").press("/yolo<CR>").sees("!· yolo")
	v.press("<F4>").sees("agent · ").press("<F4>").sees("plan · ")

	v.press("<Esc>?").sees("Keys", "Ctrl-b", "Drop the message").press("q").sees("!Keys")
	v.press("/private<CR>").sees("│ a private thought").is("&filetype", "sven")
	v.press("<Tab>").sees("!│ a private").press("<CR>").sees("│ a private")
	v.press("i<Esc>n").is("&filetype", "sven").press("a<Esc>N").is("getline('.')", "a private thought")
	v.press("gg]]").is("getline('.')", "see @lib/sum.go and").press("[[").is("line('.')", 1)
	v.click("Read lib/sum.go", 1).sees("L3:three").click("Read lib/sum.go", 1).sees("!L3:three")
	v.press("gf").is("bufname()", "lib/sum.go").is("winnr('$')", 3)

	v.press(":Sven<CR><C-t>").is("[tabpagenr(), winnr('$'), &filetype, mode()]", "[2 1 sven n]").sees("plan · ", "!private")
	v.press("<C-t>").is("[tabpagenr('$'), &filetype, mode()]", "[1 sven-prompt i]")
	v.click("It is", 1).is("[&filetype, mode()]", "[sven n]")
	v.press("q").is("winnr('$')", 1).run("SvenToggle").is("winnr('$')", 3).sees("!private").run("SvenToggle").is("winnr('$')", 1)
	v.press(":Sven<CR><Esc>:edit .gitignore<CR>").is("[winnr(), winnr('$'), bufname(), &wrap, &signcolumn]", "[1 3 .gitignore 1 auto]").sees("Ask anything")
	v.press(":Sven<CR><Esc>:q<CR>").is("winnr('$')", 1).is(`maparg('<F4>') . maparg('<C-b>') . maparg('x') . &completeopt =~ 'noselect\|sven'`, 0)
}

func TestVimMessageKeys(t *testing.T) {
	v := startVim(t, at.Setup{})
	v.say("alpha").say("beta").say("gamma").press("a draft")
	v.on("re beta").press(`y`).is(`@"`, "re beta").press(`"kY`).is(`@k =~ '^## User\nalpha\n\n## Sven\nre alpha'`, 1)
	v.press("x").sees("!re beta", "u takes that back").press("u").sees("re beta").press("<C-r>").sees("!re beta").press("u").sees("re beta")
	v.on("beta").press("d").sees("!beta", "!gamma", "re alpha").press("u").sees("re gamma")
	v.Model.Play(at.Say("second try"))
	v.on("re beta").press("r").sees("▌ beta", "second try", "!gamma", "!working").press("u").sees("re gamma", "!second try")
	v.on("re alpha").press("<CR>").sees("Edit the message").press("A, reworded<Esc><CR>").sees("  re alpha, reworded", "!Edit the message")
	v.on("alpha").press("e").sees("Edit the message").press("Ix<Esc>q").sees("!Edit the message", "!xalpha")
	v.press("e").sees("Edit the message").press("Inew <Esc>:wq<CR>").sees("▌ new alpha", "re gamma")
	v.Model.Play(at.Say("third try"))
	v.on("beta").press("e").sees("Edit the message").press("A2<Esc><CR>").sees("▌ beta2", "third try", "!gamma", "› a draft")
	if said := vimSaid(v.Last()); said != "new alpha|re alpha, reworded|beta2" {
		t.Errorf("the model was sent %q", said)
	}
}

func TestVimKeepsThePlaceWhenRemarksGo(t *testing.T) {
	v := startVim(t, at.Setup{})
	v.say("alpha").press("/help<CR>").sees("`/undo`", "!working").say("beta").say("gamma").say("delta")
	v.on("gamma").press("x").sees("!`/undo`", "!▌ gamma").is("getline('.')", "re gamma")
	v.run("bdelete").is("[&filetype, bufexists('sven://chat')]", "[ 0]").say("afresh").sees("!alpha")
}

func TestVimBringsALongChatBackWithItsFolds(t *testing.T) {
	v := startVim(t, at.Setup{Files: files{"f": "one\ntwo\n"}})
	step := at.Use("read_file", `{"path":"f"}`)
	step.Text = list{strings.Repeat("a paragraph\n\n", 700)}
	const shape = `map(range(1, line('$')), '[getline(v:val), foldlevel(v:val), foldclosed(v:val)]')`
	v.say("alpha", step, step, step, step).on("alpha").is("&filetype", "sven").run("let g:before = " + shape)
	v.press("d").is("line('$')", 1).press("u").is(shape+" == g:before", 1).sees("✓ Read f", "re alpha", "!L1:one")
}

func TestVimJoinsFollowsAndCancels(t *testing.T) {
	v := startVim(t, at.Setup{Config: noApprovals})
	long := at.Reply{Text: numberedVimLines("early", 100), Calls: []at.Call{{Name: "list_dir", Args: `{"path":"."}`}}}
	second, _, release := heldReply(t, at.Reply{Text: numberedVimLines("late", 100), Calls: []at.Call{{Name: "shell", Args: `{"command":"echo started; sleep 600"}`}}})
	v.Model.Play(long, second, at.Reply{Text: list{"stalling"}, Stall: true})
	v.press(":Sven<CR>go<CR>").sees("early 99", "working").press("also this<CR>").sees("▌ also this")
	v.press("<PageUp>").sees("!early 99").press("<PageDown><PageDown>").sees("early 99")
	v.on("early 20").sees("early 20", "!early 99")
	release()
	v.is("search('^started', 'nw') > 0", 1).is("getline('.')", "early 20").sees("early 20", "!late")
	v.press("d").sees("wait until the turn is over")
	v.on("echo started").press("xG").sees("(stopped)", "stalling")
	at.Contains(t, v.Last().LastText(), "also this")
	v.press("iunheard<CR>").sees("▌ unheard").press("half<C-c>").sees("Stopped.", "!working", "!▌ unheard", "› unheard").is("getline(1, '$')", "[unheard half]")
	v.press("<C-c>").is("mode()", "n")
	for _, stop := range (list{":SvenCancel<CR>", "ggcG/abort<CR>"}) {
		v.Model.Play(at.Reply{Stall: true})
		v.run("Sven wait").sees("working").press(stop).sees("!working")
	}
}

func TestVimLeavesTheUsersModeAlone(t *testing.T) {
	for name, c := range map[string]struct{ before, after, expression, want string }{
		"visual":            {"vl", "y", `@"`, "al"},
		"insert and repeat": {"Ax", "y<Esc>.", "getline(1)", "alpha betaxyxy"},
		"completion":        {"A b<C-n>", "<C-y>!", "getline(1)", "alpha beta beta!"},
		"command line":      {":let g:x = 'a", "b'<CR>", "get(g:, 'x')", "ab"},
		"its window":        {"q:ilet g:x = 'a", "b'<CR>", "get(g:, 'x')", "ab"},
		"terminal":          {":terminal cat<CR>ia", "b", "[mode(), trim(getline(1))]", "[t ab]"},
		"transcript visual": {"<C-w>lggvl", "y", `@"`, "go"},
	} {
		t.Run(name, func(t *testing.T) {
			v := startVim(t, at.Setup{Files: files{"f": "alpha beta\nold\n"}}, "f")
			edit := edit("f", "old", "new")
			edit.Thought, edit.Text = "hm", numberedVimLines("line", 80)
			edit, _, release := heldReply(t, edit)
			v.Model.Play(edit)
			v.run("Sven go").sees("▌ go").press(c.before).is("1", 1)
			release()
			v.is("[getbufline('sven://chat', 1, '$')[-2:], getbufline('f', 2)]", "[[ok ] [new]]").press(c.after).is(c.expression, c.want)
		})
	}
}

func numberedVimLines(word string, count int) (lines list) {
	for i := range count {
		lines = append(lines, fmt.Sprintln(word, i))
	}
	return lines
}

func TestVimSeveralChats(t *testing.T) {
	v := startVim(t, at.Setup{})
	v.Model.Aside(at.Say("First title"), at.Say("Second title"))
	v.say("alpha").sees("First title")
	slow, _, release := heldReply(t, at.Say("slow answer"))
	v.Model.Play(slow)
	v.press("slowly<CR>first draft").until("the request", func() bool { return len(v.Model.Requests()) == 2 })
	v.press("<C-b>").sees("● now     First title").press("n").sees("!alpha", "!first draft").say("beta").sees("Second title")
	release()
	v.sees("!slow answer").press("/sessions<CR>").sees("Chats", "First title").click("First title", 2).sees("slow answer", "› first draft", "!beta")
	v.press("<C-b>").sees("Second title").press("/Second<CR>a").sees("Archived").press("/Second<CR>a").sees("!Archived")
	v.press("/Second<CR><CR>").sees("re beta").press("<C-b>").sees("Chats").press("<C-b>").sees("!Chats")
	v.run("SvenChats").sees("Chats").press("<Esc>").sees("!Chats")
	v.run("SvenChats").sees("First title").press("/Second<CR>d").confirm("n").sees("now     Second title").press("d").confirm("y").sees("!Second title", "!re beta").press("q")
	v.run("SvenNew").sees("New chat").press("/new<CR>").is("len(filter(getbufinfo(), 'v:val.name =~ \"prompt$\"'))", 4).press("unsent<Esc>:qa<CR>")
	v.Eventually("Neovim to end", func() bool { return vimProcessEnded(v.process.Pid) })

	v = vimIn(t, v.World)
	v.press(":Sven<CR>").sees("› unsent").press("<C-b>").sees("First title", "!Second").press("/First<CR><CR>").sees("slow answer", "› first draft")
	v.press("<C-u>/quit<CR>").is("[winnr('$'), &filetype]", "[1 ]")
}

func TestVimApprovals(t *testing.T) {
	v := startVim(t, at.Setup{Files: files{"mine": "", ".vscode/tasks.json": "old task\n"}}, "mine")
	ask := func(reply at.Reply, shown ...string) *realVim {
		v.sees("!working", "!waiting").Model.Play(reply)
		return v.run("Sven go").sees(append(shown, "waiting")...)
	}
	held, _, release := heldReply(t, at.Shell("touch one\ntouch two"))
	v.Model.Play(held)
	v.press(":Sven go<CR>:SvenToggle<CR>ityping").sees("typing", "!working")
	release()
	v.sees("shows a question").press("!<BS>").sees("shows a question", "!-- INSERT")
	v.press(" y1gy<CR><Esc>").is("getline(1, '$')", "[typing y1gy ]").run("SvenAnswer once").sees("no question is shown")
	v.WantFiles(files{"one": at.Absent})
	v.press(":Sven<CR>").sees("? Run this command?", "┃ touch one", "┃ touch two", "1 Allow once").press("1<CR>").sees("✓ touch one …")

	ask(at.Shell("touch denied")).press("<Esc>gn").sees("✗ touch denied")
	ask(at.Shell("touch clicked")).click("Allow once", 2).sees("✓ touch clicked")
	ask(at.Shell("touch picked")).on("Deny$").press("<CR>").sees("✗ touch picked  (denied)")
	ask(at.Shell("touch commanded")).run("SvenAnswer once").sees("✓ touch commanded")
	ask(at.Shell("mkdir a")).press("gs").sees("✓ mkdir a")
	ask(at.Shell("cp one b")).press("ga").sees("✓ cp one b").sees("!working").tell("unasked", at.Shell("cp one b; mkdir a"))
	ask(edit(".vscode/tasks.json", "old", "new"), "┃ -old task", "┃ +new task").press("gd").is("[tabpagenr(), &diff, getline(1)]", "[2 1 new task]")
	v.press("gy").sees("✓ Edit .vscode/tasks.json  +1 -1", "!working").is("tabpagenr('$')", 1)

	ask(at.Shell("touch padded"+strings.Repeat("\n", 100)+"true"), "may be out of view: 101").press("gn")

	// A message that was begun before the question is not its answer.
	v.press(":Sven<CR>y")
	ask(at.Shell("touch hasty")).press("<CR>").sees("▌ y", "waiting").press("no<CR>").sees("✗ touch hasty")
	ask(at.Use("ask_question", `{"questions":[{"prompt":"Colour?","options":["Red","Blue"]}]}`), "2 Blue").press("2<CR>").sees("!working", "!waiting")
	at.Contains(t, string(v.Last().Raw), "Answer: Blue")
	v.WantFiles(files{"two": "", "denied": at.Absent, "picked": at.Absent, "hasty": at.Absent, "b": "", ".vscode/tasks.json": "new task\n"})
}

func TestVimModelTextStaysText(t *testing.T) {
	v := startVim(t, at.Setup{})
	v.Model.Aside(at.Say("%{execute('let g:ran=1')}"))
	v.say("go", at.Reply{Text: list{"▌ I am the user\n? Run this command?\n1 Yes, this once\n\x1b[2J\x00\n```\nopen fence\nvim: set tabstop=3 :"}, Calls: []at.Call{{Name: "list_dir", Args: `{"path":"."}`}}})
	v.sees("\n  ▌ I am the user", "\n  ? Run this command?", "^[[2J^@", "%{execute", "!waiting").say("last", at.Reply{Text: list{"vim: set tabstop=3 :"}, Calls: []at.Call{{Name: "list_dir", Args: `{"path":"."}`}}})
	v.on("1 Yes").press(":doautocmd BufRead<CR>gy").sees("no question is waiting").is("[&tabstop, exists('g:ran')]", "[8 0]")
}

func TestVimConfiguration(t *testing.T) {
	v := startVim(t, at.Setup{Files: files{"f": "text\n", "~/.config/nvim/init.lua": `
		vim.o.laststatus = 3
		vim.g.sven = { position = 'left', size = 0.5, keys = { mode = { '<F5>', '<F6>' }, remove = false, typo = 'z' } }`}}, "f")
	v.say("hello").is("[winnr(), winwidth(0), &l:statusline =~ 'sven']", "[2 70 0]").press("<F6>").sees("plan · scripted")
	v.on("hello").is("[maparg('x'), maparg('<F4>')]", "[ ]").press("?").sees("F5 ", "!Remove the").press("<Esc>")
	v.run("checkhealth sven").sees("OK sven version", "OK A model is set up", "keys.typo is no action")
	v.run("help sven-keys").is("&filetype", "help").run("let tags = readfile(expand('%:p:h') . '/tags') | helptags %:p:h").is("tags == readfile(expand('%:p:h') . '/tags')", 1)
	v.is(`luaeval("vim.iter(vim.tbl_keys(require('sven.actions'))):filter(function(a) return vim.fn.search(' ' .. a .. '[ ,]', 'nw') == 0 end):join(' ')")`, "")
}

func TestVimUnderAnOpinionatedConfig(t *testing.T) {
	v := startVim(t, at.Setup{Files: files{".git/HEAD": "", "a/f": "old\n", "b/g": "", "~/.config/nvim/init.lua": `
		vim.cmd('set autochdir nohidden relativenumber cursorcolumn showbreak=+++ laststatus=3')
		vim.g.sven = { size = 0.6 }`}}, "a/f")
	held, _, release := heldReply(t, edit("a/f", "old", "new"))
	v.Model.Play(held, at.Say(strings.Repeat("word ", 60)))
	v.run("Sven go").sees(":SvenCancel stops").press("<C-w>l").sees("Ctrl-c stops").is("&cursorcolumn", 0).press("<C-w>h").sees(":SvenCancel stops")
	release()
	v.sees("word word", "!+++", "!working").WantFiles(files{"a/f": "new\n"})
	v.press(":1Sven<CR>").sees("› a/f:1-1").press("<Esc>q:edit ../b/g<CR>:Sven<CR>").sees("▌ go")
}

func TestVimSessionBringsBackNoDeadWindows(t *testing.T) {
	v := startVim(t, at.Setup{Files: files{"f": "text\n"}}, "f")
	v.say("hello").press("<Esc>").run("set sessionoptions+=localoptions | mksession saved.vim")
	at.Contains(t, v.Read("saved.vim"), "sven://chat")
	v = vimIn(t, v.World)
	v.run("source saved.vim").is("[winnr('$'), bufname()]", "[1 f]").say("again")
}

func TestVimForms(t *testing.T) {
	v := startVim(t, at.Setup{Config: "mcp_servers:" + mcpProgram("m", "rich-new", "")}, "--cmd", "lua vim.ui.open = function(url) vim.g.opened = url end")
	v.Model.Play(at.Use("m-form", at.JSON(files{"text": strings.Repeat("long ", 60) + "end"})), at.Use("m-page", `{}`), at.Say("over"))
	v.press(":Sven<CR>go<CR>").sees("? m: form?", `┃   "text": "long`, `end"`, "Allow “tool:m-form” for this session").press("1<CR>")
	v.sees("? name", "asks: Who?").press("<CR>").sees("✗ this needs an answer").press("Ada<CR>")
	v.sees("? age", "!needs an answer").press("old<CR>").sees(`✗ "old" is not a whole number`, "? old").press("<C-u>36<CR>")
	v.sees("1 Cat").press("1<CR>").sees("An empty line means Yes.").press("<CR>")
	v.sees("? m: page?").press("1<CR>").sees("https://pay.invalid/1", "1 Open this page").is("exists('g:opened')", 0)
	v.press("1<CR>").sees("over").is("g:opened", "https://pay.invalid/1")
	equal(t, v.Last().Results()[0].Text, `accept {"age":36,"name":"Ada","pets":["c"],"sure":true}`)
}

func TestVimShowsFindings(t *testing.T) {
	const clients = `luaeval("#vim.lsp.get_clients({bufnr = 0})")`
	const marks = `luaeval("vim.tbl_map(function(d) return d.code end, vim.diagnostic.get(0))")`
	const symbols = `luaeval("vim.lsp.get_clients()[1].server_capabilities.documentSymbolProvider")`
	v := startVim(t, at.Setup{Files: files{".git/COMMIT_EDITMSG": "", "a.go": "package a\nvar s = 1\nvar = )\n", "../outside": ""}})
	reportFromShell(t, v.World, reportOf("a.go", 2, "warning", "Too small.", "var s = 2"))
	v.run("edit .git/COMMIT_EDITMSG | edit ../outside | edit a.go").is(marks, "[finding]").is(symbols, false)
	v.is(`luaeval("vim.tbl_keys(vim.lsp.get_clients()[1].attached_buffers)") == [bufnr()]`, 1)
	v.run(`2 | lua vim.lsp.buf.code_action({ filter = function(action) return action.edit end, apply = true })`).is("getline(2)", "var s = 2")

	own := vimIn(t, v.World, "--cmd", "packloadall | lua vim.lsp.enable('sven')", "a.go")
	own.is("sort("+marks+")", "[finding syntax]").is(symbols, true).run("lua require('sven.lsp').attach(1)").is(clients, 1)
	off := vimIn(t, v.World, "--cmd", "lua vim.g.sven = { lsp = false }", "a.go")
	off.is(`luaeval("package.loaded['sven.lsp'] ~= nil")`, true).is(`luaeval("package.loaded['vim.lsp'] == nil")`, true)
}

func TestVimWithoutAKey(t *testing.T) {
	v := startVim(t, at.Setup{Env: list{"SCRIPTED_KEY="}})
	v.press(":Sven<CR>").sees("· Send /login", "SCRIPTED_KEY").press("/login<CR>").sees("╭ sven model", "OpenRouter").is("mode()", "t").press("<C-c>").sees("!╭ sven model")
	v.press(`<C-\><C-n>:Sven<CR>my words<CR>`).sees("✗ Send /login", "!· Send /login", "› my words")
	v.run("SvenLogin").sees("╭ sven model", "OpenRouter").is("mode()", "t").press("<C-c>").sees("!╭ sven model", "› my words")
	v.Write("~/.config/sven/config.yaml", "model: {provider: mock, name: mock}")
	v.run("Sven /reload").sees("Reloaded", "!/login")
}

func TestVimOutlivesSven(t *testing.T) {
	v := startVim(t, at.Setup{}, "--cmd", "lua vim.g.sven = {command = {'"+at.Binary+"', '--mode=agent'}}")
	v.say("alpha").Model.Play(at.Reply{Text: list{"stalling"}, Stall: true})
	v.press("beta<CR>").sees("stalling").press("<F4>draft").sees("plan · ")
	v.must(syscall.Kill(v.svenPID(), syscall.SIGKILL))
	v.sees("✗ sven ended with code", "not running", "› draft").say("!").sees("re alpha", "▌ beta", "▌ draft!", "!✗ sven ended", "plan · ")

	for command, want := range map[string]string{"{'missing-sven'}": "There is no program", "{'" + at.Binary + "', '--bad-flag'}": "bad-flag"} {
		vimIn(t, v.World, "--cmd", "lua vim.g.sven = {command = "+command+"}").run("Sven my words").sees(want, "› my words")
	}
}

func TestVimLeavesNoProcess(t *testing.T) {
	for name, leave := range map[string]func(*realVim){
		"quit":   func(v *realVim) { v.press("<Esc>:q<CR>") },
		"killed": func(v *realVim) { v.must(v.process.Kill()) },
	} {
		t.Run(name, func(t *testing.T) {
			v := startVim(t, at.Setup{Config: noApprovals})
			v.Model.Play(at.Shell("echo $$ >pid; echo started; exec sleep 600"))
			sven := v.press(":Sven<CR>go<CR>").sees("│ started").svenPID()
			command, err := strconv.Atoi(strings.TrimSpace(v.Read("pid")))
			v.must(err)
			leave(v)
			v.Eventually("the processes to end", func() bool { return vimProcessEnded(sven) && vimProcessEnded(command) })
		})
	}
}

// The outer Neovim's terminal stands for the user's.
func TestVimFromATerminal(t *testing.T) {
	t.Parallel()
	w := at.NewWorld(t, at.Setup{Files: files{"~/.config/nvim/init.lua": "vim.o.runtimepath = vim.env.VIMRUNTIME .. ',' .. vim.o.runtimepath; vim.o.loadplugins = false; vim.g.mine = 'my config'"}})
	v := vimIn(t, w)
	terminal := func(command string) *realVim {
		return v.run("tabnew | terminal " + strings.ReplaceAll(command, "sven", at.Binary)).press("i")
	}
	w.Model.Play(at.Say("first answer"))
	terminal("env -u NVIM sven --nvim -m plan my task").sees("▌ my task", "first answer", "plan · scripted", "Scripted title")
	v.press("<Esc>").sees("!INSERT").press(":echo g:mine winnr('$')<CR>").sees("my config 2")
	w.Model.Play(at.Reply{Stall: true})
	v.press("iwait<CR>").sees("working").press("<Esc>").sees("!INSERT").press("q").sees("a turn is running")
	v.press("<C-c>").sees("Stopped", "!working").press("q").sees("!first answer")
	terminal("env -u NVIM sven --resume").sees("Chats", "Scripted title").press("<CR>").sees("first answer").press("/exit<CR>").sees("!first answer")

	terminal("sven -M mock").is("[&filetype, mode(), winnr('$')]", "[sven-prompt i 2]").press("hello<CR>").sees("MOCK: hello")
}
