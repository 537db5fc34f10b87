"""The recipe that builds the bundled model: `python -m medshot.training.recipe`."""
