"""Formats whose files hold any text but JSON. They are recognised by `entry.head` and `entry.suffix`."""
