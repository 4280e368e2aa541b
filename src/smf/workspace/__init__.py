"""Read and write transactions on one memory, and the basic changes that every writer builds on.

Start with `workspace.py`, which runs the transactions, and `draft.py`, which collects the edits of one write.
"""
