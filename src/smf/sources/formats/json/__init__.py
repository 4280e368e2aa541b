"""Formats whose files hold JSON or JSON Lines. They are recognised by `entry.sample`."""
