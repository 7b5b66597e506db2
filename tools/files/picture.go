package files

import (
	"fmt"

	"sven/tools"
	"sven/tools/picture"
)

const maxPictureFile = 64 << 20

func showPicture(s *snapshot) (string, []tools.Image, error) {
	if s.info.Size() > maxPictureFile {
		return "", nil, fmt.Errorf("%s is an image of over %d MiB; make a smaller copy and read that", s.name, maxPictureFile>>20)
	}
	data := s.data
	if s.partial {
		var err error
		if data, err = s.readStart(maxPictureFile); err != nil {
			return "", nil, s.failure("read", err)
		}
	}
	image, caption, err := picture.Fit(data)
	if err != nil {
		return "", nil, s.failure("show", err)
	}
	return s.name + ": " + caption, []tools.Image{image}, nil
}
