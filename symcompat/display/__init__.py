"""Results as data, and their text, Markdown and LaTeX. Nothing here computes a probability."""
