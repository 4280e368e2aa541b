"""Stage 0: store what readers found, word for word, adding only what is new."""
