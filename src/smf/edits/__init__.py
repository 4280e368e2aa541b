"""Changes to what is already stored: forgetting, undoing, renaming and changing who may read.

Whatever destroys text builds a `Selection` (`selection.py`) and hands it to `erase.py`.
"""
