package reference

import (
	"fmt"
	"strings"

	"sven/cmd/internal/outline"
	"sven/tools/neat"
)

// Commands writes the command reference. The first command is sven itself.
func Commands(commands []outline.Command) string {
	p := newPage("Command reference", "Alone, `sven` opens a chat. With a prompt or `--file`, it [does the work and prints the result](../scripts.md).\n"+
		"Every command takes `--help`. Slash commands are under [ACP](../acp.md#slash-commands).")
	var index [][]string
	for _, command := range commands {
		if strings.Count(command.Path, " ") == 1 {
			index = append(index, []string{fmt.Sprintf("[`%s`](%s)", command.Path, anchor(command.Path)), plain(neat.Capital(command.Usage))})
		}
	}
	p.table([]string{"Command", "Does"}, index)

	p.block("## Common flags")
	p.block("These go before or after a command's name.")
	p.flags("Flag", commands[0].Flags, true)
	p.block("## Flags of sven itself")
	p.block("`sven %s`", commands[0].Arguments)
	p.flags("Flag", commands[0].Flags, false)

	for _, command := range commands[1:] {
		p.block("#%s %s", strings.Repeat("#", min(strings.Count(command.Path, " "), 2)), command.Path)
		if usage := plain(command.Usage); command.Arguments == "" {
			p.block("%s.", neat.Capital(usage))
		} else {
			p.block("`%s %s`: %s.", command.Path, command.Arguments, usage)
		}
		if strings.HasPrefix(command.Description, "sven ") {
			p.block("```text\n%s\n```", command.Description)
		} else {
			p.block("%s", plain(command.Description))
		}
		p.flags("Flag, also of the commands below", command.Flags, true)
		p.flags("Flag", command.Flags, false)
	}
	return p.String()
}

func (p *page) flags(title string, flags []outline.Flag, inherited bool) {
	var rows [][]string
	for _, flag := range flags {
		if flag.Inherited == inherited {
			rows = append(rows, []string{code(strings.Split(flag.Names, ", ")...), plain(neat.Capital(flag.Usage))})
		}
	}
	p.table([]string{title, "Meaning"}, rows)
}
