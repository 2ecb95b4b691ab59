"""Where does a chain of updates go?"""
