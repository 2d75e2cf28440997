"""What can be drawn: test figures, text, SVG, G-code and HPGL, each read into an `Artwork`."""
