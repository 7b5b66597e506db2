package files

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"sven/index/charset"
)

const (
	maxLine = 2000
	// roomForNotes is the part of a page kept for what is said after its lines.
	roomForNotes = 400
)

func (d *desk) pageSize(limit int) int {
	if limit > 1 {
		return max(d.OutputLimit, d.ReadLimit)
	}
	return d.OutputLimit
}

// page shows lines from the first on, up to the limit or to what fits.
func (d *desk) page(in unread, first, limit int, size string) (string, error) {
	room := max(d.pageSize(limit)-roomForNotes, roomForNotes)
	longest := min(maxLine, room)
	if limit == 1 {
		longest = room
	}
	skipped, err := in.skip(first - 1)
	if err != nil {
		return "", err
	}
	const usualLine = 80
	out := make([]byte, 0, min(room, in.size()*5/4, min(cmp.Or(limit, room), room)*usualLine)+roomForNotes)
	number, label := first, fmt.Appendf(nil, "L%d:", first)
	for {
		block, omitted, err := in.next()
		switch {
		case err != nil:
			return "", err
		case block == "" && number == first:
			return "", fmt.Errorf("offset %d is past the end: the last line is %d", first, skipped)
		case block == "":
			return charset.Frozen(out[:len(out)-1]), nil
		}
		plain := omitted == 0 && !strings.Contains(block, "\r")
		for line := range strings.Lines(block) {
			shown := strings.TrimSuffix(line, "\n")
			if !plain || len(shown) > longest {
				shown = showLine(line, omitted, longest)
			}
			if number > first && len(out)+len(label)+len(shown) >= room || limit > 0 && number-first == limit {
				return charset.Frozen(fmt.Appendf(out, "[The file has %s. Continue with offset=%d.]", size, number)), nil
			}
			out = append(append(append(out, label...), shown...), '\n')
			if number++; number%10 != 0 {
				label[len(label)-2]++
			} else {
				label = append(strconv.AppendInt(label[:1], int64(number), 10), ':')
			}
		}
	}
}

// showLine words a line, of which some bytes may have been left out.
func showLine(text string, omitted, longest int) string {
	shown := strings.TrimSuffix(text, "\n")
	if strings.IndexByte(shown, '\r') >= 0 {
		shown = strings.ReplaceAll(strings.TrimRight(shown, "\r"), "\r", "␍")
	}
	if len(shown) <= longest && omitted == 0 {
		return shown
	}
	remedy := "read it alone, with limit=1, for more"
	if longest > maxLine {
		remedy = "use grep or the shell for the rest"
	}
	shown = strings.ToValidUTF8(shown[:min(len(shown), longest)], "")
	return fmt.Sprintf("%s[... line of %d bytes cut; %s]", shown, len(text)+omitted, remedy)
}
