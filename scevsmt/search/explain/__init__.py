"""`explain`: which conditions a true rule needs, and which would repair a false one."""
