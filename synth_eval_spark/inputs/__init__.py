"""Opens what the user names as tables, and splits one."""
