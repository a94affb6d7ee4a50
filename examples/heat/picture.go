package main

import (
	"errors"
	"image"
	"image/color"
	"image/png"
	"os"
)

// writePicture draws temperatures from 0 to 1 as glowing metal: black, red, yellow, white.
func writePicture(path string, field []float64, size int) error {
	picture := image.NewRGBA(image.Rect(0, 0, size, size))
	for i, temperature := range field {
		glow := func(from float64) uint8 { return uint8(255 * min(max(3*temperature-from, 0), 1)) }
		picture.Set(i%size, i/size, color.RGBA{glow(0), glow(1), glow(2), 255})
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, picture), file.Close())
}
