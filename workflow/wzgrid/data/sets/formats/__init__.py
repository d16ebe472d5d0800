"""File formats and recipes that several built-in data sets share."""
