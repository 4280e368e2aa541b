"""Turns files into conversations and documents. Nothing here touches a memory.

Start at `walk.read_paths`. It lists the files (`files`), has `reader` tell the format of each, and hands it
to that format's module in `formats/`. The other modules hold what several formats share.
"""
