package document

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // the formats that both browsers and word processors draw
	_ "image/jpeg"
	_ "image/png"
	"io"
)

const (
	maxImageSize   = 20 << 20
	maxImagePixels = 100_000_000
)

// An Image is a file that was checked to be one.
type Image struct {
	Data          []byte
	Format        string // png, jpeg or gif
	Width, Height int
}

// ReadImage goes by a file's content.
func ReadImage(r io.Reader) (*Image, error) {
	var data bytes.Buffer
	r = io.TeeReader(io.LimitReader(r, maxImageSize+1), &data)
	config, format, err := image.DecodeConfig(r)
	if errors.Is(err, image.ErrFormat) {
		return nil, errors.New("it is not a PNG, JPEG or GIF image")
	}
	if err != nil || config.Width == 0 || config.Height == 0 {
		return nil, errors.New("the image is damaged")
	}
	if _, err := io.Copy(io.Discard, r); err != nil {
		return nil, err
	}
	if data.Len() > maxImageSize || int64(config.Width)*int64(config.Height) > maxImagePixels {
		return nil, fmt.Errorf("the image is over %d MiB or %d megapixels", maxImageSize>>20, maxImagePixels/1_000_000)
	}
	return &Image{data.Bytes(), format, config.Width, config.Height}, nil
}
