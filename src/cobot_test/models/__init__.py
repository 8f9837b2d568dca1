"""Neural networks: running their files, encoding inputs, decoding outputs, and attacks."""
