"""Reviewing: passages, a model that learns from each, and the choice of the next."""
