package files

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"

	"sven/index/lines"
	"sven/tools"
	"sven/tools/picture"
)

type readArgs struct {
	Path   string `json:"path" doc:"Absolute, or relative to the working directory"`
	Offset int    `json:"offset,omitzero" doc:"First line, counted from 1"`
	Limit  int    `json:"limit,omitzero" doc:"Number of lines"`
	Symbol string `json:"symbol,omitzero" doc:"Read only this definition, such as Server.Close"`
}

func (d *desk) read(_ context.Context, args readArgs) (*tools.Action, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return nil, errors.New("offset and limit cannot be negative; lines count from 1")
	}
	path := d.Abs(args.Path)
	return &tools.Action{
		Effect: tools.Reads,
		View:   tools.View{Title: "Read " + d.Show(path), Kind: tools.KindRead, Paths: []string{path}, Line: args.Offset},
		Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
			s, err := d.loadPage(ctx, path, args.Offset > 1)
			if err != nil {
				return tools.Result{}, err
			}
			result := tools.Result{Seen: s.version(), Room: d.pageSize(args.Limit)}
			switch {
			case args.Symbol != "":
				result.Text, err = d.showSymbol(s, args)
			case s.binary:
				result.Text, result.Images, err = showBinary(s)
			default:
				result.Text, err = d.showText(ctx, s, max(1, args.Offset), args.Limit)
			}
			if err != nil {
				return tools.Result{}, err
			}
			if s.buffer.clashes {
				result.Text += "\n[This is the editor's unsaved text. The file on disk has changed in another way.]"
			}
			return result, nil
		},
	}, nil
}

// loadExisting is load for a file whose content the model may learn.
func (d *desk) loadExisting(ctx context.Context, path string, limit int64) (*snapshot, error) {
	s := d.locate(path)
	if s.secret {
		return nil, d.Places.Withheld(path)
	}
	s, err := d.load(ctx, s, limit)
	if err == nil && !s.exists() {
		return nil, d.missing(path)
	}
	return s, err
}

func showBinary(s *snapshot) (string, []tools.Image, error) {
	if picture.Is(s.data) {
		return showPicture(s)
	}
	const shown = 64
	return fmt.Sprintf("%s is a binary file (%s, %d bytes). It starts:\n%s[offset and limit do not apply. For more, use the shell, as with xxd or objdump.]",
		s.name, http.DetectContentType(s.data), s.info.Size(), hex.Dump(s.data[:min(len(s.data), shown)])), nil, nil
}

func (d *desk) showText(ctx context.Context, s *snapshot, first, limit int) (string, error) {
	if !s.partial {
		if s.text == "" {
			return "[The file is empty.]", nil
		}
		return d.page(d.linesOf(s.text), first, limit, fmt.Sprintf("%d lines", countLines(s.text)))
	}
	file, err := lines.Open(s.real)
	if err != nil {
		return "", s.failure("read", err)
	}
	defer file.Close()
	if _, err := io.CopyN(io.Discard, file, int64(len(s.encoding.BOM))); err != nil {
		return "", s.failure("read", err)
	}
	text := s.encoding.Reader(file)
	return d.page(streamedLines{d.scrub, bufio.NewReaderSize(text, headSize), ctx.Err}, first, limit, fmt.Sprintf("%d MiB", s.info.Size()>>20))
}
