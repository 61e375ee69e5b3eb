package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/causeway/causeway/internal/causal"
	"github.com/causeway/causeway/internal/diagram"
)

func namesSVG(file string) bool { return strings.EqualFold(filepath.Ext(file), ".svg") }

// render returns a still picture of the first layout, or else a page with them all.
func render(svg bool, layouts ...causal.Layout) (_ []byte, err error) {
	var drawn bytes.Buffer
	if svg {
		err = diagram.SVG(&drawn, layouts[0])
	} else {
		err = diagram.HTML(&drawn, layouts)
	}
	return drawn.Bytes(), err
}

// Pictures are public, unless they hold the text of someone's logs.
const public, private = 0o644, 0o600

func (a *app) writePicture(file string, picture []byte, mode os.FileMode) error {
	if err := mayTakeText(file); err != nil {
		return err
	}
	return a.confirm(os.WriteFile(file, picture, mode), "Wrote %s.", file)
}
