"""The JSON API. Each route takes its arguments from a method of `Memory`, calls it and renders the result."""
