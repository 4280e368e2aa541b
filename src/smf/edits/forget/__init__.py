"""Forgetting: choose what goes, erase it, leave a tombstone, and verify that nothing remains."""
