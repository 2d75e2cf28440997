"""Shapes, text and SVG turned into timed motions of a pen."""
