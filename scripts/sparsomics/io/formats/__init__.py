"""A small reader for each known layout. `base.Format` is their interface, and `registry` lists them."""
