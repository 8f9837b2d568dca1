"""Files and small languages: YAML, tables, expressions, and atomic writing."""
