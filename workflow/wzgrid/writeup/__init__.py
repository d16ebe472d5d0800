"""From tables to words: the summary, and the pages of the report."""
