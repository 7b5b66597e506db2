package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"runtime"

	"golang.org/x/sync/semaphore"
)

const maxPixels = 60_000_000

// room bounds the pixels of all pictures that are decoded at one time.
var room = semaphore.NewWeighted(maxPixels)

// makeRoom waits until a picture can be decoded, or refuses one that never can.
func makeRoom(config image.Config, data []byte) (release func(), err error) {
	weight, kind := int64(1), ""
	if config.ColorModel == color.RGBA64Model || config.ColorModel == color.NRGBA64Model {
		weight, kind = 2, " for 16-bit colour"
	} else if isProgressiveInFullColour(data) {
		weight, kind = 2, " for a progressive JPEG without 4:2:0 subsampling"
	}
	if float64(config.Width)*float64(config.Height) > float64(maxPixels/weight) {
		return nil, fmt.Errorf("it has %dx%d pixels, over the limit of %d million%s; make a smaller copy", config.Width, config.Height, maxPixels/weight/1_000_000, kind)
	}
	need := int64(config.Width*config.Height) * weight
	err = room.Acquire(context.Background(), need)
	return func() {
		if need > maxPixels/4 {
			runtime.GC() // or the heap would grow by the next picture first
		}
		room.Release(need)
	}, err
}

// isProgressiveInFullColour finds the JPEGs that take 15 bytes a pixel to decode, which image.Config does not tell.
func isProgressiveInFullColour(data []byte) bool {
	const progressiveFrame, firstScan, halvedBothWays = 0xC2, 0xDA, 0x22
	rest, isJPEG := bytes.CutPrefix(data, []byte{0xFF, 0xD8})
	for isJPEG && len(rest) > 14 && rest[1] != firstScan {
		switch {
		case rest[0] != 0xFF || rest[1] == 0xFF: // padding
			rest = rest[1:]
		case rest[1] == progressiveFrame:
			components, firstSampling := rest[9], rest[11]
			return components > 3 || components == 3 && firstSampling != halvedBothWays
		default:
			rest = rest[min(len(rest), 2+int(binary.BigEndian.Uint16(rest[2:]))):]
		}
	}
	return false
}
