"""What is learned: running extractors, then linking, judging, correcting and unlearning statements."""
