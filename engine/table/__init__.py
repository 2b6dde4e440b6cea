"""Tables: schema, reading, mending and summaries."""
