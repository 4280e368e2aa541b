"""Reading by reference rather than by search: entities, the graph, decisions and their history."""
