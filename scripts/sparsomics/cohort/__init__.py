"""From the files that users have to named, matched matrices."""
