"""The tagging server and the review page."""
