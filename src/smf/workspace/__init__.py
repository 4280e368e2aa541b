"""Read and write transactions on one memory: the tree and its index change together."""
