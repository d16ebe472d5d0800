"""What runs inside Snakemake: what is stale, how jobs start, and what the screen shows."""
