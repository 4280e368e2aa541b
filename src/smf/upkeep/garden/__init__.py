"""The gardener's steps. Each finds what is to be done, and does it in short writes unless it is a dry run."""
