"""Tables of probabilities, counts and raw data, from sheets and frames."""
