"""What every layer shares: errors, arrays, files, stored records and fingerprints."""
