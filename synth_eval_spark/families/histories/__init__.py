"""Whether people's rows hang together as real people's do."""
