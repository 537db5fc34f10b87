"""Documents, words and errors: the parts that import nothing else of Medshot."""
