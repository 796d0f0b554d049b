"""The engine for files on one machine, which needs no Java."""
