"""Undoing other units, codes and places of columns, so that a disguised copy is attacked as a plain one."""
