"""The model's data structures, schema and file format."""
