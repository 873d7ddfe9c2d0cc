"""Code shared by the developer scripts. Standard library only."""
