"""Spreading the pure parts of an import over processes or hosts. One process does all the writing."""
