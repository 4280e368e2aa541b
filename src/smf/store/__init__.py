"""Reading and writing the memory's folder. `tree.Store` is the way in, and `journal` makes writes atomic."""
