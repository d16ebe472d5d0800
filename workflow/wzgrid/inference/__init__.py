"""From a prior and a likelihood to a checked cell file."""
