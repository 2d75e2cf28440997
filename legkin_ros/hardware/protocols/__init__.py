"""Encoders and decoders, one file for each protocol. Nothing here touches a port."""
