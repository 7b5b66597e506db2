//go:build limits

package main

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"math/rand/v2"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// pngOf has four channels of that many bits. It is made row by row, since a whole picture would take much memory.
func pngOf(width, height int, bits byte, fill func(row []byte)) string {
	file := []byte("\x89PNG\r\n\x1a\n")
	chunk := func(kind string, data []byte) {
		data = append([]byte(kind), data...)
		file = append(binary.BigEndian.AppendUint32(file, uint32(len(data)-4)), data...)
		file = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(data))
	}
	chunk("IHDR", append(binary.BigEndian.AppendUint64(nil, uint64(width)<<32|uint64(height)), bits, 6, 0, 0, 0))
	var rows bytes.Buffer
	packed, _ := zlib.NewWriterLevel(&rows, zlib.BestSpeed)
	row := make([]byte, 1+width*int(bits)/2)
	for range height {
		fill(row[1:])
		_, _ = packed.Write(row)
	}
	_ = packed.Close()
	chunk("IDAT", rows.Bytes())
	chunk("IEND", nil)
	return string(file)
}

// progressiveJPEG is grey. Its brightness has scale times the resolution of its colours. Go's library writes none.
func progressiveJPEG(height, scale int) string {
	const width = 10_000
	size := binary.BigEndian.AppendUint32(nil, uint32(height)<<16|uint32(width))
	blocks := (scale*scale + 2) * (width/8/scale + 1) * (height/8/scale + 1)
	return "\xff\xd8\xff\xdb\x00\x43\x00" + strings.Repeat("\x01", 64) +
		"\xff\xc2\x00\x11\x08" + string(size) + "\x03\x01" + string(rune(scale*0x11)) + "\x00\x02\x11\x00\x03\x11\x00" +
		"\xff\xc4\x00\x14\x00\x01" + strings.Repeat("\x00", 16) + // one code, of one bit: no change
		"\xff\xda\x00\x0c\x03\x01\x00\x02\x00\x03\x00\x00\x00\x00" + strings.Repeat("\x00", blocks/8+1) + "\xff\xd9"
}

func TestLimitsOfAnImage(t *testing.T) {
	blank, random := func([]byte) {}, rand.NewChaCha8([32]byte{})
	noise := pngOf(4000, 4000, 8, func(row []byte) { _, _ = random.Read(row) })
	for name, c := range map[string]struct {
		file   string
		calls  int
		result list
	}{
		"60 megapixels, four at once": {pngOf(10_000, 6000, 8, blank), 4, list{"shown at 2000x1200"}},
		"of 16 bits":                  {pngOf(10_000, 3000, 16, blank), 1, list{"shown at 2000x600"}},
		"of 16 bits, a row more":      {pngOf(10_000, 3001, 16, blank), 1, list{"30 million for 16-bit", "smaller copy"}},
		"in full colour":              {progressiveJPEG(3000, 1), 1, list{"shown at 2000x600"}},
		"in full colour, a row more":  {progressiveJPEG(3001, 1), 1, list{"30 million for a progressive", "smaller copy"}},
		"progressive":                 {progressiveJPEG(6000, 2), 1, list{"shown at 2000x1200"}},
		"a row more":                  {progressiveJPEG(6001, 2), 1, list{"60 million", "smaller copy"}},
		"64 MiB":                      {paddedTo(64<<20, noise, " ", ""), 1, list{"shown at 2000x2000"}},
		"a byte more":                 {paddedTo(64<<20+1, noise, " ", ""), 1, list{"over 64 MiB", "smaller copy"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := at.NewWorld(t, at.Setup{Unchecked: true, Files: files{"picture": c.file}}).Host(at.OldEra, "")
			var calls []at.Pending
			for range c.calls {
				calls = append(calls, h.Begin("read_file", `{"path":"picture"}`))
			}
			for _, call := range calls {
				result := h.Result(call)
				at.Contains(t, result.Text(), c.result...)
				if !result.IsError {
					data, _ := base64.StdEncoding.DecodeString(result.Content[len(result.Content)-1].Data)
					shown, _, err := image.DecodeConfig(bytes.NewReader(data))
					equal(t, err == nil && shown.Width == 2000 && len(data) <= 2<<20, true)
				}
			}
		})
	}
}
