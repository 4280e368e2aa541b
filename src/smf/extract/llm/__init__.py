"""A language model as an extractor, a judge and a writer of summaries. Importing these loads pydantic."""
