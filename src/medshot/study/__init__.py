"""Looking at corpora, and comparing methods on them."""
