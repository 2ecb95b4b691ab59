"""The theorems behind symcompat, with proofs that SymPy checks. Run `python -m proofs`.

Nothing here imports the engine, so the two can be held against each other.
"""
