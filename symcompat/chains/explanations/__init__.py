"""The steps behind a chain's laws."""
