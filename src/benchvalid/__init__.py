"""Does this AI benchmark score mean what its label says?"""
