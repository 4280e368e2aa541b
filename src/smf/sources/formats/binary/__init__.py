"""Formats whose files are not text. They are recognised by `entry.start`."""
