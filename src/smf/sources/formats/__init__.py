"""The formats that smf reads, one module each.

To add a format, put a module in `json/`, `text/` or `binary/`, according to what its files hold. Nothing
else needs editing. The module's name is the name for `--format`, with `-` in place of `_`.

It defines `recognises` and `read`, as `smf.sources.reader.Reader` describes them, and may set:

- `ORDER`: when several formats of one folder recognise a file, the lowest wins. The default, 0, comes before
  the lenient formats, such as plain text.
- `SPANS_FILES = True`: one conversation may lie in several files, so `read` gets them all at once, and goes
  through `entry.files()`.
"""

import os

BINARY, JSON, TEXT = "binary", "json", "text"

FORMATS: dict[str, str] = dict(
    sorted(
        (file.removesuffix(".py").replace("_", "-"), kind)
        for kind in (BINARY, JSON, TEXT)
        for file in os.listdir(os.path.join(os.path.dirname(__file__), kind))
        if file.endswith(".py") and file[0].isalpha()
    )
)
"""The kind of file that each format reads. It comes from the file names, so listing it loads no reader."""
