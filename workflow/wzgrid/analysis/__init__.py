"""From cell files to tables."""
