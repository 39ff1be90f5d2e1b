"""Estimates from the study's data: the observed-data likelihood is maximised, and put into the identified formula."""
