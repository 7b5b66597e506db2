// Package svd reads a chip's peripheral registers by the names in its CMSIS-SVD file.
package svd

import (
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"sven/index/charset"
	"sven/tools/whole"
)

const maxFileBytes = 128 << 20

// Device is a parsed file. Keep it: a large one takes a moment to load.
type Device struct {
	// mu guards the elements, which are derived when first used.
	mu    sync.Mutex
	root  *element
	order binary.ByteOrder
}

// Load parses a file.
func Load(path string) (*Device, error) {
	data, err := whole.Read(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; name the chip's .svd file", path, err)
	}
	device, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable CMSIS-SVD file: %w; get the chip's .svd file from its vendor's CMSIS pack", path, err)
	}
	return device, nil
}

func parse(data []byte) (*Device, error) {
	encoding, _ := charset.Detect(data, true)
	decoder := xml.NewDecoder(encoding.Reader(bytes.NewReader(data[len(encoding.BOM):])))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	decoder.Strict = false // vendors leave & bare in descriptions
	document := &element{}
	open, text := document, []byte(nil)
	for depth := 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			if depth++; depth > 2*maxDepth {
				return nil, fmt.Errorf("it nests over %d deep", 2*maxDepth)
			}
			text = text[:0]
			if tag := known(token.Name.Local, elementTags); tag != "" {
				open = open.add(tag, token.Attr)
			} else if known(token.Name.Local, foreignTags) != "" {
				depth--
				if err := decoder.Skip(); err != nil {
					return nil, err
				}
			}
		case xml.EndElement:
			if depth--; token.Name.Local == open.tag {
				open = open.parent
			} else if tag := known(token.Name.Local, propertyTags); tag != "" {
				open.text = append(open.text, property{tag, strings.Join(strings.Fields(string(text)), " ")})
			}
		}
	}
	if len(document.children) == 0 || document.children[0].tag != "device" || len(document.children[0].children) == 0 {
		return nil, errors.New("it has no device with peripherals")
	}
	device := &Device{root: document.children[0], order: binary.LittleEndian}
	if device.root.text.get("endian") == "big" {
		device.order = binary.BigEndian
	}
	return device, nil
}

var (
	elementTags  = []string{"device", "peripheral", "cluster", "register", "field", "enumeratedValues", "enumeratedValue"}
	propertyTags = []string{
		"name", "description", "value", "bitOffset", "bitWidth", "bitRange", "lsb", "msb", "access", "size", "addressOffset", "baseAddress",
		"dim", "dimIncrement", "dimIndex", "readAction", "usage", "isDefault", "endian",
	}
	// foreignTags hold a name or a size that is not their element's.
	foreignTags = []string{"addressBlock", "interrupt", "dimArrayIndex", "sauRegionsConfig", "vendorExtensions"}
)

// known gives the list's own copy of a tag, so that the many elements share it.
func known(tag string, tags []string) string {
	for _, each := range tags {
		if each == tag {
			return each
		}
	}
	return ""
}

func (e *element) add(tag string, attributes []xml.Attr) *element {
	child := &element{tag: tag, parent: e}
	for _, attribute := range attributes {
		if attribute.Name.Local == "derivedFrom" {
			child.text = properties{{"derivedFrom", strings.TrimSpace(attribute.Value)}}
		}
	}
	e.children = append(e.children, child)
	return child
}
