//go:build e2e

package main

import (
	"os"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

func TestVimBufferSync(t *testing.T) {
	v := startVim(t, at.Setup{Files: files{"clean": "one\ntwo\nthree\nfour\n", "dirty": "old\n"}}, "-o", "clean", "dirty")
	v.press("jlmajjmb<C-w>jounsaved needle<Esc>").is("&modified", 1)
	v.tell("edit both", edit("clean", "one\ntwo", "zero\none\n2 two"), edit("dirty", "old", "new"), at.Use("grep", `{"pattern":"needle"}`))
	v.is("getline(1, '$')", "[new unsaved needle]").is("&modified", 1)
	v.WantFiles(files{"clean": "zero\none\n2 two\nthree\nfour\n", "dirty": "old\n"})
	at.Contains(t, string(v.Last().Raw), "unsaved changes in the user's editor", "`dirty`")
	v.press("u").is("getline(1, '$')", "[old unsaved needle]")
	v.press("<C-w>k").is(`[getline(1, '$'), &modified, line("'a"), line("'b"), line('.')]`, "[[zero one 2 two three four] 0 3 5 5]")
	v.press("u").is("getline(1, '$')", "[one two three four]")
	v.tell("search", at.Use("grep", `{"pattern":"^one"}`))
	results := v.Last().Results()
	at.Contains(t, results[2].Text, "unsaved needle")
	at.Contains(t, results[3].Text, "1:one")
}

func TestVimKeepsAFilesForm(t *testing.T) {
	for name, content := range map[string]string{
		"crlf": "é\r\nold\r\n", "bom": "\uFEFFold\né\n", "bom and crlf": "\uFEFFold\r\n", "latin1": "caf\xe9\nold\n", "latin1 on the line": "caf\xe9 old\n",
		"utf16": "\xff\xfeo\x00l\x00d\x00\n\x00", "no newline": "😀\nold", "mixed": "a\r\nold\nb\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			changed := strings.NewReplacer("old", "new", "o\x00l\x00d", "n\x00e\x00w").Replace(content)
			v := startVim(t, at.Setup{Files: files{"real": content}})
			v.must(os.Symlink("real", v.Path("link")))
			v.run("edit link").tell("edit", edit("real", "old", "new")).is("[search('new', 'cnw') > 0, &modified]", "[1 0]")
			v.WantFiles(files{"real": changed, "link": changed})
			v.run("Sven /undo").sees("Restored: `real`", "!working").is("search('old', 'cnw') > 0", 1).WantFiles(files{"real": content})
			v.run("Sven /redo").sees("Redid", "!working").is("search('new', 'cnw') > 0", 1).WantFiles(files{"real": changed})
			v.run("new | bwipeout link").run("Sven /undo").sees("Undid", "!working").WantFiles(files{"real": content})
		})
	}
}

func TestVimSavesAsTheUserWould(t *testing.T) {
	v := startVim(t, at.Setup{Config: noApprovals, Files: files{"f": "old\nlast\n", "latin": "caf\xe9\n", "locked": "old\n"}}, "f")
	result := func() at.Result { results := v.Last().Results(); return results[len(results)-1] }
	v.run("autocmd BufWritePre f call setline(2, 'formatted')").tell("format", edit("f", "old", "new"))
	at.Contains(t, result().Text, "reformatted")
	v.WantFiles(files{"f": "new\nformatted\n"})
	v.press("u").is("getline(1, '$')", "[old last]").run("noautocmd write")

	v.run("autocmd! BufWritePre f throw 'a broken formatter'").tell("broken", at.Use("read_file", `{"path":"f"}`), edit("f", "old", "saved"))
	v.WantFiles(files{"f": "saved\nlast\n"})

	v.run("view locked").tell("locked", edit("locked", "old", "new")).is("getline(1)", "old")
	at.Contains(t, result().Text, "read-only")
	v.run("edit latin").tell("emoji", edit("latin", "caf", "😀")).is("[getline(1), &modified]", "[café 0]")
	at.Contains(t, result().Text, "cannot")
	v.WantFiles(files{"locked": "old\n", "latin": "caf\xe9\n"})
}

func TestVimShowsWhatCommandsChange(t *testing.T) {
	v := startVim(t, at.Setup{Config: noApprovals, Files: files{"clean": "old\n", "dirty": "old\n", "gone": "old\n"}}, "-o", "dirty", "clean", "gone", "made", "written")
	v.run("set noautoread").press("Amine").is("&modified", 1)
	v.tell("run", at.Shell("for f in clean dirty made; do echo new >$f; done; rm gone"), at.Use("write_file", `{"path":"written","content":"text\n"}`))
	const lines = "map(['clean', 'dirty', 'made', 'written'], 'getbufline(v:val, 1)[0]')"
	v.press("!").is(lines, "[new oldmine! new text]").is("mode()", "i")
	v.run("Sven /undo").sees("Undid").is("getbufline('clean', 1)", "[old]").WantFiles(files{"gone": "old\n", "made": at.Absent, "written": at.Absent})
}

func TestVimRefusesToOverwriteTyping(t *testing.T) {
	v := startVim(t, at.Setup{Files: files{".vscode/f": "old\n"}}, ".vscode/f")
	v.Model.Play(edit(".vscode/f", "old", "new"))
	v.run("Sven go").sees("waiting").press("A mine<Esc>:SvenAnswer once<CR>").sees("(failed)").is("getline(1)", "old mine")
	v.is(`luaeval("require('sven.files').write({buffer = 1, tick = vim.b.changedtick - 1}, 'new')") =~ 'changed it in the editor'`, 1)
}

func TestVimReview(t *testing.T) {
	text := "first\n" + strings.Repeat("same\n", 20) + "last\n"
	v := startVim(t, at.Setup{Files: files{"f": text}}, "f")
	v.say("one", at.Use("write_file", `{"path":"new","content":"made\n"}`)).say("two", edit("f", "first", "1st"), edit("f", "last", "end")).press("<Esc><C-w>o").sees("gr reviews")
	v.press("<Esc>gr").sees("2 of 2 hunks left", "● f:1  +1 -1", "│ +end", "!made").press("]c").is("getline('.')", "f:22  +1 -1").press("[c").is("line('.')", 1)
	v.press("gd").is("[&diff, getline(1)]", "[1 1st]").press("q").sees("hunks left")
	v.press("a").sees("✓ f:1", "!+1st").is("getline('.')", "f:22  +1 -1").press("x").sees("✗ f:22", "0 of 2").is("getbufline('f', '$')", "[last]")
	v.WantFiles(files{"f": strings.Replace(text, "first", "1st", 1)})
	v.press("<Tab>").sees("│ +end").press("<CR>").is("[bufname(), line('.')]", "[f 22]").press("u").is("getline('.')", "end")
	v.run("tabclose | wall").run("SvenReview!").sees("3 of 3", "new:1  +1 -0  (new file)").press("q").is("tabpagenr('$')", 1)
}
