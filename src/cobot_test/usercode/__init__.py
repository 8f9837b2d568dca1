"""Finding, loading and hashing a user's own files and code."""
