"""How a memory changes with use and time. It changes rank and never truth."""
