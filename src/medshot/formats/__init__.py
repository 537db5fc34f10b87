"""Files in and out: a module for each format, and a table that chooses among them."""
