"""From files to named matrices."""
