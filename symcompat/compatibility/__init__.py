"""Is there a joint distribution with these conditionals?"""
