package picture

import "testing"

func FuzzProgressive(f *testing.F) {
	const frame = "\xff\xc2\x00\x11\x08\x00\x01\x00\x01\x03\x01\x11\x00\x02\x11\x00\x03\x11\x00"
	f.Add([]byte("\xff\xc2 in a thumbnail"))
	f.Fuzz(func(t *testing.T, comment []byte) {
		isProgressiveInFullColour(append([]byte("\xff\xd8"), comment...))
		comment = comment[:min(len(comment), 250)]
		file := append([]byte{0xFF, 0xD8, 0xFF, 0xFE, 0, byte(len(comment) + 2)}, comment...)
		if !isProgressiveInFullColour(append(file, frame...)) {
			t.Errorf("the frame was missed after %q", comment)
		}
	})
}
