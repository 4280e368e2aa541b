"""Stages 1 to 3: store what extraction finds, link it, and judge it against what was known."""
