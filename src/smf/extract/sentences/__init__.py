"""The rules that find decisions, commitments and facts in the wording of English sentences."""
