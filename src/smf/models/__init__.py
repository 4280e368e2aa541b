"""Models: the local embedder and reranker in this folder, and language models in `llm`."""
