"""The SBFT competition's interfaces: its test files, and its executor for generators."""
