"""The stages that a language model does: extraction, names, evolution and summaries."""
