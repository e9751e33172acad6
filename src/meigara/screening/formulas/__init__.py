"""One small language for screens, backtests, the user's own metrics and tripwires.

`tokens` and `syntax` read a text into a tree, `formula` gives the tree its meaning, `values`
computes it over rows of scores, and `reading` finds those rows. No text is ever run as code.
"""
