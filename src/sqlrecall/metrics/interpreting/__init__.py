"""From a question to a request, only if every word of it is understood."""
