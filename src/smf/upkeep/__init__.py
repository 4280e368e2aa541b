"""Keep a memory sound and useful over time: sync, check, the gardener, feedback and the reports."""
