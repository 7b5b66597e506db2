// Package picture fits images to what every vendor accepts. A picture stays in
// the conversation, so one that a vendor rejects would fail every later request.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/bmp" // registers the format
	"golang.org/x/image/draw"
	_ "golang.org/x/image/tiff" // registers the format
	_ "golang.org/x/image/webp" // registers the format

	"sven/tools"
)

const (
	// maxSide is Anthropic's limit in a request with many images, and the lowest known.
	maxSide = 2000
	// MaxSent is well under its 5 MB of base64, so that a request has room for several.
	MaxSent = 2 << 20
)

// Is reports whether a file that starts with head is in a known image format.
func Is(head []byte) bool {
	_, _, err := image.DecodeConfig(bytes.NewReader(head))
	return !errors.Is(err, image.ErrFormat)
}

// Fit returns the image, scaled or converted if it has to be, and a few words on its format and size.
func Fit(data []byte) (fitted tools.Image, caption string, err error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	var picture image.Image
	if err == nil {
		release, refusal := makeRoom(config, data)
		if refusal != nil {
			return fitted, "", refusal
		}
		defer release()
		picture, _, err = image.Decode(bytes.NewReader(data))
	}
	if err == nil && picture.Bounds().Empty() {
		err = errors.New("it has no pixels")
	}
	if err != nil {
		return fitted, "", fmt.Errorf("it is a damaged or unsupported image (%w); convert it to PNG", err)
	}

	caption = fmt.Sprintf("%s image, %dx%d", format, config.Width, config.Height)
	large := max(config.Width, config.Height) > maxSide
	if large {
		picture = shrink(picture)
		caption += fmt.Sprintf(", shown at %dx%d", picture.Bounds().Dx(), picture.Bounds().Dy())
	}
	// A GIF is converted too: some vendors take none, and others no animated one.
	if large || len(data) > MaxSent || format != "png" && format != "jpeg" && format != "webp" {
		fitted, err = encodePicture(picture, format == "jpeg")
		return fitted, caption, err
	}
	return tools.Image{MIME: "image/" + format, Data: data}, caption, nil
}

// shrink at most halves at each step, so that every pixel counts and thin lines survive.
func shrink(picture image.Image) image.Image {
	for {
		size := picture.Bounds().Size()
		side := max(size.X, size.Y)
		if side <= maxSide {
			return picture
		}
		size = size.Mul(max(maxSide, side/2)).Div(side)
		smaller := image.NewRGBA(image.Rect(0, 0, max(1, size.X), max(1, size.Y)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Rect, picture, picture.Bounds(), draw.Src, nil)
		picture = smaller
	}
}

// encodePicture prefers PNG, which keeps text sharp, for all but photographs.
func encodePicture(picture image.Image, photograph bool) (tools.Image, error) {
	var out bytes.Buffer
	if !photograph {
		if err := png.Encode(&out, picture); err != nil || out.Len() <= MaxSent {
			return tools.Image{MIME: "image/png", Data: out.Bytes()}, err
		}
	}
	opaque := image.NewRGBA(picture.Bounds())
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, picture, opaque.Rect.Min, draw.Over)
	for quality := 85; quality > 0; quality -= 25 {
		out.Reset()
		if err := jpeg.Encode(&out, opaque, &jpeg.Options{Quality: quality}); err != nil || out.Len() <= MaxSent {
			return tools.Image{MIME: "image/jpeg", Data: out.Bytes()}, err
		}
	}
	return tools.Image{}, errors.New("it does not compress enough")
}
