"""The `medshot` command."""
