"""Tables whose entries are placed by their labels, not by position."""
