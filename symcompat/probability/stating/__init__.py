"""From lines of notation to conditionals."""
