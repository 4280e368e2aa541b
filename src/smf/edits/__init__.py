"""Changes to what is already stored: forgetting, undoing and changing who may read."""
