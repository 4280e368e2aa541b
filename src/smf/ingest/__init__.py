"""Importing: from the sources that the readers found to stored, searchable passages.

`importer.py` runs an import. Each source goes through these modules in turn:

1. `admission.py` masks secrets and splits off marked text, and `forgotten.py` leaves out what was forgotten.
2. `identity.py` finds the stored source that it is a version of, and `overlap.py` matches their turns.
3. `protection.py` first protects that stored version, if the new one asks for more protection.
4. `documents.py` or `conversations.py` stores what is new, word for word.
5. `stages.py` runs the later stages, which find statements, embed and summarise.
"""
