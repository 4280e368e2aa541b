"""Find the passages that answer a query, and pack them for a prompt. `engine.py` has the whole path."""
